import pytest

from goldgate._util.secrets import (
    credential_in,
    is_credential_name,
    is_secret_field,
    is_secret_setting,
    may_be_secret,
)


@pytest.mark.parametrize(
    ("name", "in_data", "in_code", "as_setting"),
    [
        ("api_key", True, True, True),
        ("Authorization", True, False, True),
        ("page_token", False, True, True),
        ("DB_PASS", False, False, True),
        ("keyboard", False, False, False),
    ],
)
def test_a_name_is_judged_by_where_it_stands(name, in_data, in_code, as_setting):
    assert (is_secret_field(name), is_credential_name(name)) == (in_data, in_code)
    assert is_secret_setting(name) == may_be_secret(name, "value") == as_setting


def test_a_variable_may_be_secret_by_a_word_within_its_name_or_by_its_value():
    assert may_be_secret("AWS_ACCESS_KEY_ID", "value")
    assert may_be_secret("DATABASE", "postgres://me:hunter2@localhost/shop")
    assert not may_be_secret("DATABASE", "postgres://localhost/shop")


@pytest.mark.parametrize(
    ("name", "value", "masked"),
    [
        ("MAPS_API_KEY", "abcd1234efgh", "abcd1234efgh"),
        ("PGPASSWORD", "hunter2", "hunter2"),
        ("Authorization", "Bearer abc.def.ghi", "abc.def.ghi"),
        ("DATABASE_URL", "postgres://me:hunter2@localhost/shop", "hunter2"),
        ("OPENAI_API_KEY", "dummy", None),
        ("MAX_TOKENS", "100000", None),
        ("SORT_KEY", "created_at", None),
        ("TOKEN_URL", "https://example.com/token", None),
        ("GOOGLE_APPLICATION_CREDENTIALS", __file__, None),
    ],
)
def test_only_a_value_that_could_be_a_credential_is_masked_everywhere(name, value, masked):
    assert credential_in(name, value) == masked
