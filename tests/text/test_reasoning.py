import pytest

from goldgate.text.reasoning import without_reasoning


@pytest.mark.parametrize(
    "text",
    [
        "<think>Oslo?</think>Bergen",
        "Oslo?</think>\nBergen",
        "<thinking>Oslo?</thinking><answer>Bergen</answer>",
        "<think>Oslo?</think>Bergen\n<think>Or Oslo",
        "<seed:think>Oslo?</seed:think>Bergen",
        "<scratchpad>Oslo?</scratchpad>Bergen",
        "[THINK]Oslo?[/THINK]Bergen",
        "◁think▷Oslo?◁/think▷Bergen",
        "<|begin_of_thought|>Oslo?<|end_of_thought|><|begin_of_solution|>Bergen<|end_of_solution|>",
        "<|START_THINKING|>Oslo?<|END_THINKING|><|START_RESPONSE|>Bergen<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>Oslo?<|end|><|channel|>final<|message|>Bergen<|return|>",
        "analysisOslo?assistantfinalBergen",
        "Thinking...\nOslo?\n...done thinking.\n\nBergen",
        "\nThinking...\nOslo?\n...done thinking.\n\nBergen",
        '<details type="reasoning" done="true"><summary>Thought</summary>Oslo?</details>Bergen',
        "Here are my reasoning steps: Oslo?\n[BEGIN FINAL RESPONSE]Bergen[END FINAL RESPONSE]",
    ],
)
def test_only_the_answer_is_left(text):
    assert without_reasoning(text) == "Bergen"


def test_reasoning_that_was_cut_off_leaves_no_answer():
    assert without_reasoning("<think>It may be Oslo") == ""


@pytest.mark.parametrize(
    "text",
    [
        "Wrap it in `<think>` and `</think>`.",
        "The <think> tag opens the reasoning.",
        '{"closing_tag": "</think>"}',
        "analysis shows a rise",
        "<details><summary>More</summary>Text</details>",
        "I think [1] is right.",
    ],
)
def test_a_marker_that_is_talked_about_stays(text):
    assert without_reasoning(text) == text
