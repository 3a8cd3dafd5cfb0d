from tests.support import factories
from tests.support.piloted import pilot

PLAN = "campaigns/pilot/plan/"


def test_a_script_plans_a_study(api, api_as, owner):
    viewer = api_as("viewer", pilot(owner=owner), "viewer")
    api.get(PLAN, 404)
    viewer.post(PLAN, {}, 403)
    api.post(PLAN, {"items": 5}, 400)
    run = api.post(PLAN, {}, 202)
    factories.finish_jobs()

    plan = viewer.get(f"{PLAN}?items=1000&seconds_per_answer=6&hourly_pay=12&fee_percent=50")

    assert (plan["run"], plan["measure"], plan["stale_because"]) == (run["id"], "accuracy", [])
    assert plan["study"]["overhead_minutes"] == 2
    row = plan["rows"][2]
    assert (row["spending"], row["votes_per_item"], row["cost"]) == ("fixed", 3, 99)
    assert row["low"] < row["accuracy"] < row["high"]
    assert "cost" not in viewer.get(PLAN)["rows"][0]
    for bad in "items=0", "hourly_pay=nan", "seconds_per_answer=0":
        viewer.get(f"{PLAN}?{bad}", 400)
