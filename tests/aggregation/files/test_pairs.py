import pytest
from PIL import Image

from aggregation import InputError
from aggregation.files import read_items


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "items.csv").write_text(text)
        return read_items(tmp_path / "items.csv", **options)

    return read


def test_a_pair_needs_no_text_of_its_own(read):
    reading = read("id,Text A,Text B,Warning,thread\np,One,Two, ,Before\n")

    assert reading.layout == "Pairs"
    assert reading.table.to_dict("records") == [
        {
            "task": "p",
            "text": "",
            "text_a": "One",
            "text_b": "Two",
            "warning": "",
            "thread": "Before",
        }
    ]


def test_sides_can_be_named(read):
    columns = {"text": "prompt", "text_a": "chosen", "text_b": "rejected"}
    table = read("id,prompt,chosen,rejected\np,Why?,One,Two\n", columns=columns).table
    assert table.loc[0, ["text", "text_a", "text_b"]].tolist() == ["Why?", "One", "Two"]


def test_own_columns_play_no_role(read):
    own = ["headline", "warning", "text_a"]
    reading = read(
        "task,headline,warning,text_a\nx,Some long words here,No,Half\n", own_columns=own
    )

    assert reading.columns == {"task": "task"}
    assert list(reading.table.columns) == ["task", "text", *own]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("task,text_a,text_b\np,One,Two\nq,One, \n", "Row 3: .*half a pair.*text_a but no text_b"),
        ("task,text,text_b\np,Why?,Two\n", "Row 2: .*text_b but no text_a"),
        ("task,text_a,text_b\np,One,Two\nq,,\n", "Row 3: the item has no text"),
        ("task,image_a,image_b\np,a.png,b.png\n", "ZIP or folder"),
        (f"task,text,warning\np,One,{'x' * 501}\n", "Row 2: the warning is longer than 500"),
    ],
    ids=["blank side", "missing column", "nothing", "no images", "long warning"],
)
def test_a_fault_is_refused_by_row(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("p,,red,,", "image_a but no image_b"),
        ("p,,red,,Two", "text_b but no text_a"),
        ("p,,red,green,", "no image 'green'"),
        ("p,red,red,red,", "a pair cannot also have an image"),
    ],
)
def test_a_faulty_pair_of_images_is_refused(tmp_path, row, cause):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "red.png")
    (tmp_path / "items.csv").write_text(f"task,image,image_a,image_b,text_b\n{row}\n")
    with pytest.raises(InputError, match=f"Row 2.*{cause}"):
        read_items(tmp_path)
