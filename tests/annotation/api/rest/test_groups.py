from tests.support import factories
from tests.support.grouped import BLUE, RED, divided

TEAMS = "campaigns/teams"


def test_a_script_compares_groups(api, api_as, owner):
    viewer = api_as("viewer", divided(owner=owner), "viewer")
    assert [one["name"] for one in api.every(f"{TEAMS}/attributes/")] == [
        "country",
        "team",
        "source",
    ]
    api.get(f"{TEAMS}/groups/", 404)
    api.post(f"{TEAMS}/groups/", {"attribute": "height"}, 400)
    api.post(f"{TEAMS}/groups/", {"attribute": "team", "population": {RED: -1}}, 400)

    run = api.post(f"{TEAMS}/groups/", {"attribute": "team", "population": {RED: 3, BLUE: 1}}, 202)
    items = f"{TEAMS}/runs/{run['id']}/groups/"
    api.get(items, 409)
    factories.finish_jobs()

    summary = viewer.get(f"{TEAMS}/groups/?attribute=team")["summary"]
    assert summary["p_value"] < 0.001
    assert [(one["group"], one["weight"]) for one in summary["groups"]] == [
        (RED, 0.75),
        (BLUE, 0.25),
    ]
    first, *_, last = api.every(f"{items}?limit=3")
    assert (first["rank"], first["label"], first["weighted_label"]) == (3, "Factual", "Opinion")
    assert [cell["votes"] for cell in first["soft_labels"]] == [[8, 0], [1, 13]]
    assert (last["task"], last["is_changed"], last["p_value"]) == ("t3", False, 1)
    assert api.every(f"{TEAMS}/runs/{run['id']}/workers/") == []
    for export in ("what=groups", "what=workers&attributes=team"):
        assert b"red" in api.send("get", f"{TEAMS}/export/?{export}", status=200).getvalue()
        viewer.get(f"{TEAMS}/export/?{export}", 403)
    viewer.get(items, 403)
