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


def instruction_check(label: str) -> Check:
    text = f"This is an attention check. Please choose {label} for this statement."
    return Check(id="instruction", text=text, label=label)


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
        "attention_checks": [instruction_check("Opinion")],
        "survey": [STANCE_QUESTION],
    },
    "opinion-scale": {
        "question": "Factual, mixed or opinion?",
        "labels": ["Factual", "Mixed", "Opinion"],
        "is_ordered": True,
        "instructions": (
            "You will read short statements, one at a time.\n\n"
            "- **Factual:** evidence could show all of it to be true or false.\n"
            "- **Mixed:** it states something checkable, and also passes judgement.\n"
            "- **Opinion:** it rests on values or beliefs, and no evidence could settle it.\n\n"
            "Judge the kind of statement, not whether you agree with it."
        ),
        "attention_checks": [instruction_check("Opinion")],
        "survey": [STANCE_QUESTION],
    },
    "rating-scale": {
        "question": "How good is this, from 1 (very poor) to 5 (very good)?",
        "labels": ["1", "2", "3", "4", "5"],
        "is_ordered": True,
        "has_right_answer": False,
        "instructions": (
            "You will see items one at a time. Rate each by itself, and use the whole scale."
        ),
    },
    "pairwise-preference": {
        "question": "Which is better?",
        "labels": ["A", "B"],
        "compares_pair": True,
        "has_right_answer": False,
        "instructions": (
            "You will see two things at a time, marked A and B. Look at both before you choose. "
            "Which of them comes first is decided by chance."
        ),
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
