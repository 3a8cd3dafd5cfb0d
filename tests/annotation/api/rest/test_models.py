from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.services import importing
from tests.support import factories
from tests.support.modelled import GOOD, LABELS, voted

AUDITED = "campaigns/audited"


def test_a_script_imports_audits_exports_and_removes_a_model(api, api_as, owner):
    campaign = voted(owner=owner)
    viewer = api_as("viewer", campaign, "viewer")
    api.post(f"{AUDITED}/audit/", {}, 409)
    rows = LABELS.loc[LABELS["worker"] == GOOD, ["task", "label"]].to_csv(index=False)
    job = importing.upload(campaign, "models", SimpleUploadedFile("one.csv", rows.encode()))
    upload = f"{AUDITED}/imports/{job.pk}"
    api.get(f"{upload}/preview/", 400)
    api.patch(f"{upload}/", {"model_name": "m", "model_version": "2", "model_prompt": "Say"})
    assert api.get(f"{upload}/preview/")["new_model_labels"] == 120
    api.post(f"{upload}/start/", None, 202)
    factories.finish_jobs()

    (model,) = viewer.every(f"{AUDITED}/models/")
    assert (model["title"], model["prompt"], model["labels"]) == ("m (2)", "Say", 120)
    api.get(f"{AUDITED}/audit/", 404)
    api.post(f"{AUDITED}/audit/", {"epsilon": 2}, 400)
    api.post(f"{AUDITED}/audit/", {"epsilon": 0.2}, 202)
    factories.finish_jobs()
    (row,) = viewer.get(f"{AUDITED}/audit/")["summary"]["models"]
    assert (row["model"], row["passes"], row["accuracy"]) == ("m (2)", True, None)
    assert b",2,Say" in api.send("get", f"{AUDITED}/export/?what=models", status=200).getvalue()
    assert api.patch(f"{AUDITED}/", {"uses_models": True})["uses_models"]

    api.send("delete", f"{AUDITED}/models/{model['id']}/", status=204)

    assert api.every(f"{AUDITED}/models/") == []
    assert api.get(f"{AUDITED}/audit/")["stale_because"] == ["models"]
