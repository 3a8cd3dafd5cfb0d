import re

import pytest

from aggregation import InputError
from aggregation.files import ColumnError, read_votes

HEADER = "task,worker,label\n"


def test_ids_stay_text_and_unchanged(save, rows):
    ids = ["007", "7", "NA", "1e3", "7.0", "nan", " 7", "x" * 200]
    reading = read_votes(save(HEADER + "".join(f"{id},{id},A\n" for id in ids)))
    assert rows(reading) == [[id, id, "A"] for id in ids]
    assert "Spaces around a task id are kept" in reading.notes[0]


@pytest.mark.parametrize(
    "spelling",
    ["", " ", "I don't know", "I DON\u2019T KNOW.", "dont_know", "idk", "Not sure", "N/A", "?"],
)
@pytest.mark.parametrize("labels", [None, ["A", "B"]])
def test_not_knowing_is_an_abstention(save, rows, spelling, labels):
    reading = read_votes(save(f"{HEADER}t,v,A\nt,w,{spelling}\n"), labels=labels)
    assert rows(reading) == [["t", "v", "A"], ["t", "w", None]]


@pytest.mark.parametrize(("other", "labels"), [("sure", None), ("B", ["B", "Unsure"])])
def test_a_word_for_not_knowing_can_be_a_label(save, other, labels):
    reading = read_votes(save(f"{HEADER}t,v,{other}\nt,w,Unsure\n"), labels=labels)
    assert reading.table["label"].tolist() == [other, "Unsure"]


def test_labels_take_the_given_spelling_or_else_the_commonest(save):
    path = save(f"{HEADER}a,w, FACT \nb,w,fact\nc,w,fact\nd,w,1.0\ne,w,1\nf,w,1\n")
    assert read_votes(path).table["label"].tolist() == ["fact"] * 3 + ["1"] * 3
    assert read_votes(path).notes == ["Read as other spellings of 'fact', '1': ' FACT ', '1.0'."]
    assert (
        read_votes(path, labels=["1", "Fact"]).table["label"].tolist() == ["Fact"] * 3 + ["1"] * 3
    )


def test_an_exactly_repeated_vote_is_left_out_and_counted(save, rows):
    reading = read_votes(save(f"{HEADER}t,w,A\nu,w,\nt,w,a\nu,w,\n"))
    assert rows(reading) == [["t", "w", "A"], ["u", "w", None]]
    assert reading.left_out == {"repeated votes": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            f"{HEADER}t,w,A\n\nt,w,B\n",
            "Row 4: duplicate vote: worker 'w' gives task 't' 'B' here and 'A' in row 2.",
        ),
        (f'Title\n{HEADER}"t\n1",w,A\nu,w,C\n', "Row 4: the label 'C' is not one of 'A', 'B'."),
        (f"{HEADER}t,w,A\n ,w,A\n", "Row 3: the task id is empty."),
        (f"{HEADER}t,{'w' * 201},A\n", "Row 2: the worker id is longer than 200 characters."),
        ("task,label\nt,A\n", "The worker column is missing."),
        ("task,worker\nt,w\n", "The label column is missing."),
        ("task,worker,label,label\nt,w,A,B\n", "The label could be any of 'label', 'label (2)'."),
        ("id,worker,label,text\n1,v,A,Hi\n2,w,B,Hi\n", "The task could be 'id' or 'text'."),
        (HEADER, "The file holds no votes."),
        ("", "The file is empty."),
        ("\ufeff \n", "The file is empty."),
    ],
)
def test_bad_votes_are_refused_by_row_and_cause(save, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_votes(save(content), labels=["A", "B"])


def test_unknown_columns_are_offered_for_mapping(save, rows):
    path = save("what,who,said\nt,v,A\nt,w,B\n")
    with pytest.raises(ColumnError) as refusal:
        read_votes(path)
    assert refusal.value.available == ["what", "who", "said"]
    assert refusal.value.roles == ["task", "worker", "label", "text", "reason"]
    reading = read_votes(path, columns={"task": "What", "worker": "who", "label": "said"})
    assert rows(reading) == [["t", "v", "A"], ["t", "w", "B"]]
    assert reading.columns == {"task": "what", "worker": "who", "label": "said"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"label": "verdict"}}, "There is no column 'verdict'"),
        ({"columns": {"label": "worker", "worker": "worker"}}, "need a column each"),
        ({"columns": {"colour": "label"}}, "no use for a 'colour' column"),
        ({"layout": "diagonal"}, "Unknown layout 'diagonal'"),
    ],
)
def test_bad_options_are_refused(save, options, message):
    with pytest.raises(InputError, match=message):
        read_votes(save(f"{HEADER}t,w,A\n"), **options)


def test_texts_are_taken_where_an_item_has_one(save):
    reading = read_votes(save("task,worker,label,text\na,v,A,Hi\na,w,A,\nb,v,A,One\nb,w,A,Two\n"))
    assert reading.items.values.tolist() == [["a", "Hi"]]
    assert reading.notes == ["No text is taken for tasks whose rows give different texts: 'b'."]


def test_long_texts_without_ids_stay_apart(save):
    reading = read_votes(save(f"text,worker,label\n{'x' * 300}1,w,A\n{'x' * 300}2,w,B\n"))
    assert reading.table["task"].nunique() == 2
    assert reading.items["text"].tolist() == ["x" * 300 + "1", "x" * 300 + "2"]


def test_an_empty_label_column_is_not_taken_for_abstentions_unasked(save, rows):
    path = save(HEADER + "t,v,\nt,w, \n")
    with pytest.raises(InputError, match="Every label is empty"):
        read_votes(path)
    assert rows(read_votes(path, layout="long")) == [["t", "v", None], ["t", "w", None]]


@pytest.mark.parametrize(("yes", "no"), [("true", "false"), ("TRUE", "FALSE"), ("1", "")])
def test_votes_that_an_export_marks_as_not_counted_are_left_out(save, rows, yes, no):
    lines = [f"t,u,A,{no},{no}", f"t,v,B,{yes},{no}", f"s,u,B,{no},{yes}"]

    reading = read_votes(save("\n".join(["task,worker,label,excluded,hidden", *lines])))

    assert rows(reading) == [["t", "u", "A"]]
    assert reading.left_out == {"votes marked as excluded": 1, "votes marked as hidden": 1}


def test_an_unclear_mark_of_exclusion_is_refused(save):
    with pytest.raises(InputError, match="3: excluded must be true or false, not 'WAHR'"):
        read_votes(save("task,worker,label,excluded\nt,u,A,\nt,v,B,WAHR\n"))


def test_reasons_are_read_only_when_asked_for_and_stay_with_their_votes(tmp_path):
    rows = ["x,a,Yes,Gone,true", "x,b,No, Kept ,false", "x,b,No,Again,false", "y,b,,,false"]
    (path := tmp_path / "votes.csv").write_text(
        "\n".join(["task,worker,label,reason,excluded", *rows])
    )

    assert list(read_votes(path).table.columns) == ["task", "worker", "label"]
    assert read_votes(path, reasons=True).table["reason"].tolist() == ["Kept", ""]


def test_one_reason_cannot_stand_for_a_row_of_votes(tmp_path):
    (path := tmp_path / "grid.csv").write_text("worker,x,y,why\na,Yes,No,Because\nb,No,No,So\n")
    with pytest.raises(InputError, match="one vote per row"):
        read_votes(path, layout="worker-rows", columns={"reason": "why"}, reasons=True)
