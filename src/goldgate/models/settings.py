"""How a suite file names a model."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from goldgate.core.errors import InputError
from goldgate.models.providers import PROVIDERS, model_forms, provider_of

_Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_CONFIG = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)


class Price(BaseModel):
    """US dollars for a million tokens. Cached input costs as input unless it is given."""

    model_config = _CONFIG

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None


class ModelSpec(BaseModel):
    """A model and how to reach it. Plain text stands for `{model: text}`."""

    model_config = _CONFIG

    model: str
    base_url: str | None = Field(default=None, repr=False)
    api_key: str | None = Field(default=None, repr=False)
    region: str | None = None
    profile: str | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_output_tokens: Annotated[int, Field(ge=1)] | None = None
    """Replaces the allowance of every request; reasoning models need a large one."""
    token_limit_name: Literal["max_tokens", "max_completion_tokens"] | None = None
    timeout: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 120
    """Seconds for one attempt."""
    retries: Annotated[int, Field(ge=0, le=10)] = 3
    price: Price | None = None
    extra: dict[str, Any] = Field(default_factory=dict, repr=False)
    """Further fields of the request, in the provider's own terms."""

    @property
    def provider(self) -> str | None:
        """None for the user's own object."""
        return provider_of(self.model)

    @property
    def model_id(self) -> str:
        return self.model.partition(":")[2].strip()

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value

    @field_validator("model")
    @classmethod
    def _check_form(cls, model: str) -> str:
        prefix, _, rest = model.partition(":")
        if not prefix.strip() or not rest.strip():
            raise ValueError(f"'{model}' does not name a model. Write {model_forms()}")
        return model.strip()

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        return url if url is None else checked_url(url)

    @model_validator(mode="after")
    def _check_settings_apply(self) -> Self:
        """A setting that would be ignored is refused, so that nobody relies on it."""
        try:
            applied = PROVIDERS.load(self.provider).settings if self.provider else ()
        except InputError as error:  # Only a ValueError is given its place in the file.
            raise ValueError(str(error)) from None
        if stray := sorted(self.model_dump(exclude_defaults=True).keys() - {"model", *applied}):
            raise ValueError(f"'{stray[0]}' does not apply to {self.model}. Remove it")
        return self


def checked_url(url: str, example: str = "http://localhost:11434/v1") -> str:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError(f"write a whole URL, such as {example}")
    return url.strip()
