"""The templates that a campaign can start from."""

from typing import Any

from annotation.models import Check, SurveyQuestion

STANCE_QUESTION = SurveyQuestion(
    id="stance",
    text="How would you describe your political views?",
    kind="stance",
    options=[
        "Very liberal",
        "Liberal",
        "Slightly liberal",
        "Moderate",
        "Slightly conservative",
        "Conservative",
        "Very conservative",
    ],
    required=False,
)

PRESETS: dict[str, dict[str, Any]] = {
    "opinion-vs-factual": {
        "question": "Opinion or factual?",
        "labels": ["Opinion", "Factual"],
        "preferred_label": "Factual",
        "instructions": (
            "You will read short statements, one at a time.\n\n"
            "- **Factual:** evidence could show it to be true or false.\n"
            "- **Opinion:** it rests on values or beliefs, and no evidence could settle it.\n\n"
            "Judge the kind of statement, not whether you agree with it."
        ),
        "attention_checks": [
            Check(
                id="instruction",
                text="This is an attention check. Please choose Opinion for this statement.",
                label="Opinion",
            )
        ],
        "survey": [STANCE_QUESTION],
    },
    "sketch-inspiration": {
        "question": "Will you change your sketch based on what you see in this sketch?",
        "labels": ["Yes", "No"],
        "allows_abstention": False,
        "has_right_answer": False,
        "studio_prompt": "Draw a house you would like to live in.",
        "instructions": (
            "Draw your own sketch. You can peek at other people's sketches as they develop.\n\n"
            "The first time you peek at one, you are asked whether it makes you want to change "
            "yours. There is no right answer."
        ),
    },
}
