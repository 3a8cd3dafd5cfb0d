from annotation.queries.reviewing import labels
from tests.support import factories
from tests.support.review import url

TEXTS = {
    "percent": "50% off",
    "underscore": "snake_case",
    "backslash": r"C:\temp",
    "quotes": 'it\'s "so"; DROP TABLE',
    "glob": "Été [a-z]* ok?",
    "pattern": "Ünï (a|b)+ $1.^",
    "greek": "ΟΔΟΣ",
    "russian": "Привет",
    "chinese": "你好 🙂",
    "plain": "Nothing odd, 500 snakes",
}
SEARCHES = {
    "%": ["percent"],
    "%s": [],
    "_": ["underscore"],
    "\\": ["backslash"],
    "'S \"": ["quotes"],
    "' OR 1=1 --": [],
    "SNAKE": ["underscore", "plain"],
    "éTÉ [A-Z]* OK?": ["glob"],
    "TÉ [A": ["glob"],
    "é%": [],
    "é*": [],
    "été*": [],
    "é?": [],
    "üNÏ (A|B)+ $1.^": ["pattern"],
    "ü.": [],
    "ü\\": [],
    "οδος": ["greek"],
    "пРИВ": ["russian"],
    "好 🙂": ["chinese"],
    "GREEK": ["greek"],
}


def test_search_takes_text_literally_and_in_any_case(owner, owner_client):
    campaign = factories.draft(0, owner=owner)
    factories.import_rows(campaign, "items", {"task": list(TEXTS), "text": list(TEXTS.values())})
    tasks = dict(campaign.items.values_list("pk", "task"))

    def on_the_data_page(text):
        return [
            item.task
            for item in owner_client.get(url(campaign, "data"), {"q": text}).context["page"]
        ]

    found = {text: [tasks[pk] for pk in labels.item_ids(campaign, text)] for text in SEARCHES}

    assert found == SEARCHES
    assert {text: on_the_data_page(text) for text in SEARCHES} == SEARCHES
