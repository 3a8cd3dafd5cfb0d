from django.urls import path

from annotation.views.review import (
    comparing,
    decisions,
    groups,
    item,
    labels,
    models,
    overview,
    plan,
    runs,
    spot_check,
    workers,
)

CAMPAIGN = "campaigns/<slug:slug>/"
LABELS = CAMPAIGN + "labels/"
WORKERS = CAMPAIGN + "workers/"
RUNS = CAMPAIGN + "runs/"

urlpatterns = [
    path(CAMPAIGN, overview.overview, name="overview"),
    path(LABELS, labels.label_list, name="labels"),
    path(LABELS + "<int:pk>/", item.item_page, name="item"),
    path(LABELS + "compare/", comparing.compare, name="compare"),
    path(LABELS + "collect-more/", decisions.collect_more, name="collect-more"),
    path(LABELS + "spot-check/", spot_check.next_check, name="spot-check"),
    path(LABELS + "spot-check/measure/", spot_check.measure_checks, name="measure-checks"),
    path(LABELS + "<int:pk>/check/", spot_check.check, name="check"),
    path(WORKERS, workers.worker_list, name="workers"),
    path(WORKERS + "<int:pk>/", workers.worker_page, name="worker"),
    path(WORKERS + "what-if/", comparing.start_what_if, name="start-what-if"),
    path(WORKERS + "what-if/<int:pk>/", comparing.what_if, name="what-if"),
    path(WORKERS + "exclusions/", decisions.exclusions, name="exclusions"),
    path(WORKERS + "exclusions/<int:pk>/undo/", decisions.undo_exclusion, name="undo-exclusion"),
    path(WORKERS + "exclusions/replace/", decisions.replace_votes, name="replace-votes"),
    path(CAMPAIGN + "groups/", groups.groups_page, name="groups"),
    path(CAMPAIGN + "models/", models.models_page, name="models"),
    path(CAMPAIGN + "models/<int:pk>/remove/", models.remove_model, name="remove-model"),
    path(CAMPAIGN + "plan/", plan.plan_page, name="plan"),
    path(RUNS, runs.run_list, name="runs"),
    path(RUNS + "new/", runs.new_run, name="new-run"),
    path(RUNS + "refresh/", runs.refresh, name="refresh"),
    path(RUNS + "<int:pk>/choose/", runs.choose, name="choose-run"),
    path(RUNS + "<int:pk>/cancel/", runs.cancel, name="cancel-run"),
    path(RUNS + "<int:pk>/retry/", runs.retry, name="retry-run"),
    path(RUNS + "evaluation/", runs.evaluation_report, name="evaluation"),
]
