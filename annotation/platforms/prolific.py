import logging
from functools import cache
from typing import Any
from urllib.parse import urlencode

import jwt
from django.utils.translation import gettext as _

from annotation import conf
from annotation.errors import Conflict, NotAdmitted
from annotation.models import Campaign, outcomes
from annotation.models.outcomes import Outcome
from annotation.platforms.base import Arrival, Identity, Option, Platform, option_name

logger = logging.getLogger(__name__)

ISSUER = "https://www.prolific.com"
COMPLETION_URL = "https://app.prolific.com/submissions/complete"
CLOCK_SKEW_SECONDS = 30


class Prolific(Platform):
    name = "prolific"
    title = "Prolific"
    description = "Paid participants, with completion codes and lists for approval."
    where_to_paste = (
        "In your Prolific study, paste this as the study's URL, and choose to record Prolific "
        "ids with URL parameters. Allow one submission per participant."
    )
    is_paid = True
    options = {
        "done_code": Option(
            "Completion code", "code", "Copy it from the study's completion paths.", True
        ),
        **{
            option_name(outcome, "code"): Option(
                f"Code for “{outcome.title}”",
                "code",
                f"{outcome.advice} Without one, the participant is asked to return the study.",
            )
            for outcome in outcomes.shown()
            if outcome.name != outcomes.DONE
        },
        "signed": Option(
            "Let in only links that Prolific has signed",
            "flag",
            "First turn on the secure external URL in Prolific. Not every workspace has it.",
        ),
    }
    id_parameters = ("PROLIFIC_PID",)
    study_parameters = ("STUDY_ID", "SESSION_ID")
    id_pattern = r"[0-9a-fA-F]{24}"
    entry_query = (
        "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )

    def admit(self, campaign: Campaign, arrival: Arrival) -> Identity:
        participant = self.checked_id(arrival)
        if campaign.platform_options.get("signed"):
            arrival = Arrival(params=_signed_params(campaign, arrival, participant))
        return Identity(participant.lower(), *self.study_ids(arrival))

    def exit(self, options: dict[str, Any], outcome: Outcome, outside_id: str) -> dict[str, str]:
        code = options.get(option_name(outcome, "code"))
        return {"code": code, "url": f"{COMPLETION_URL}?{urlencode({'cc': code})}"} if code else {}


def _signed_params(campaign: Campaign, arrival: Arrival, participant: str) -> dict[str, str]:
    """Return the link's parameters as Prolific signed them for this participant and study."""
    claims = _verified_claims(arrival.params.get("prolific_token", ""))
    signed = claims.get("prolific", {})
    # The audience is the study's URL, which may have its query.
    audiences = claims.get("aud", [])
    pages = [audiences] if isinstance(audiences, str) else audiences
    is_for_here = campaign.worker_link.rstrip("/") in (
        page.partition("?")[0].rstrip("/") for page in pages
    )
    if not is_for_here or signed.get("PROLIFIC_PID") != participant:
        raise NotAdmitted(
            _("This link is not signed for you and this study. Please open it from Prolific.")
        )
    return {"STUDY_ID": signed.get("STUDY_ID", ""), "SESSION_ID": claims.get("sub", "")}


def _verified_claims(token: str) -> dict[str, Any]:
    """Return no claims for a token that Prolific did not sign."""
    try:
        return jwt.decode(
            token,
            _keys(conf.options().PROLIFIC_KEYS_URL).get_signing_key_from_jwt(token).key,
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp"], "verify_aud": False},
        )
    except jwt.ExpiredSignatureError:
        message = _("This link has expired. Please open the study from Prolific again.")
        raise NotAdmitted(message) from None
    except (jwt.PyJWKClientConnectionError, jwt.PyJWKSetError, ValueError, OSError) as error:
        logger.error("Prolific's signing keys could not be fetched: %s", error)
        raise Conflict(_("Prolific could not be reached to check your link.")) from None
    except jwt.PyJWTError:
        return {}


@cache
def _keys(url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(url, lifespan=86_400, timeout=5)
