"""Every address below api/v1/: its URL name, and its operations by HTTP method."""

from annotation.api.rest import (
    campaigns,
    explanations,
    exports,
    imports,
    items,
    recruiting,
    results,
    runs,
    sharing,
    tokens,
    votes,
    workers,
)
from annotation.api.rest.operations import Operation

CAMPAIGN = "campaigns/<slug:slug>/"
ITEM = CAMPAIGN + "items/<int:pk>/"
IMPORT = CAMPAIGN + "imports/<int:pk>/"
RUN = CAMPAIGN + "runs/<int:pk>/"

ROUTES: dict[str, tuple[str, dict[str, Operation]]] = {}


def at(route: str, name: str, **operations: Operation) -> None:
    ROUTES[route] = name, operations


at("campaigns/", "campaigns", get=campaigns.list_campaigns, post=campaigns.create_campaign)
at(
    CAMPAIGN,
    "campaign",
    get=campaigns.get_campaign,
    patch=campaigns.update_campaign,
    delete=campaigns.delete_campaign,
)
at(CAMPAIGN + "open/", "open", post=campaigns.open_campaign)
at(CAMPAIGN + "pause/", "pause", post=campaigns.pause_campaign)
at(CAMPAIGN + "close/", "close", post=campaigns.close_campaign)
at(CAMPAIGN + "progress/", "progress", get=campaigns.get_progress)
at(CAMPAIGN + "replace-votes/", "replace-votes", post=campaigns.replace_votes)
at(CAMPAIGN + "collect-more/", "collect-more", post=campaigns.collect_more)

at(CAMPAIGN + "items/", "items", get=items.list_items, post=items.add_items)
at(ITEM, "item", get=items.get_item, patch=items.update_item, delete=items.delete_item)
at(ITEM + "image/", "item-image", get=items.get_item_image)

at(CAMPAIGN + "imports/", "imports", get=imports.list_imports, post=imports.upload_file)
at(
    IMPORT,
    "import",
    get=imports.get_import,
    patch=imports.correct_import,
    delete=imports.delete_import,
)
at(IMPORT + "preview/", "import-preview", get=imports.preview_import)
at(IMPORT + "start/", "import-start", post=imports.start_import)
at(IMPORT + "cancel/", "import-cancel", post=imports.cancel_import)

at(CAMPAIGN + "votes/", "votes", get=votes.list_votes, post=votes.add_votes)

at(CAMPAIGN + "workers/", "workers", get=workers.list_workers)
at(CAMPAIGN + "workers/<int:pk>/", "worker", get=workers.get_worker, delete=workers.erase_worker)
at(CAMPAIGN + "workers/<int:pk>/conduct/", "worker-conduct", get=workers.get_conduct)
at(
    CAMPAIGN + "exclusions/",
    "exclusions",
    get=workers.list_exclusions,
    post=workers.exclude_workers,
)
at(CAMPAIGN + "exclusions/<int:pk>/undo/", "exclusion-undo", post=workers.undo_exclusion)

at("methods/", "methods", get=runs.list_methods)
at(CAMPAIGN + "runs/", "runs", get=runs.list_runs, post=runs.start_run)
at(RUN, "run", get=runs.get_run)
at(RUN + "choose/", "run-choose", post=runs.choose_run)
at(RUN + "cancel/", "run-cancel", post=runs.cancel_run)
at(RUN + "retry/", "run-retry", post=runs.retry_run)
at(CAMPAIGN + "refresh/", "refresh", post=runs.refresh_results)
at(CAMPAIGN + "what-if/", "what-if", post=runs.preview_exclusion)

at(CAMPAIGN + "labels/", "labels", get=results.list_labels)
at(ITEM + "explanation/", "item-explanation", get=explanations.explain_item)
at(RUN + "workers/", "run-workers", get=results.list_worker_results)
at(RUN + "compare/", "run-compare", get=results.compare_runs)
at(
    CAMPAIGN + "diagnostics/",
    "diagnostics",
    get=results.get_diagnostics,
    post=runs.start_diagnostics,
)
at(CAMPAIGN + "evaluation/", "evaluation", get=results.get_evaluation, post=runs.start_evaluation)

at(CAMPAIGN + "export/", "export", get=exports.export)

at(
    CAMPAIGN + "collaborators/",
    "collaborators",
    get=sharing.list_collaborators,
    post=sharing.add_collaborator,
)
at(CAMPAIGN + "collaborators/<int:pk>/", "collaborator", delete=sharing.remove_collaborator)

at(
    CAMPAIGN + "invitations/",
    "invitations",
    get=recruiting.list_invitations,
    post=recruiting.invite,
)
at(CAMPAIGN + "invitations/<int:pk>/", "invitation", delete=recruiting.withdraw_invitation)
at(CAMPAIGN + "pay/", "pay", get=recruiting.list_participants)
at(CAMPAIGN + "pay/prolific/", "pay-prolific", get=recruiting.list_prolific_payments)

at("tokens/", "tokens", get=tokens.list_tokens, post=tokens.create_token)
at("tokens/<int:pk>/", "token", delete=tokens.revoke_token)
