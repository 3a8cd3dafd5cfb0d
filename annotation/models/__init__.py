from annotation.models.access import ApiToken, Collaborator, Invitation
from annotation.models.campaign import Campaign, Check, SurveyQuestion
from annotation.models.item import Item, SketchVersion
from annotation.models.jobs import ExplanationChunk, Heartbeat, Import, Job, Result, Run
from annotation.models.vote import Vote
from annotation.models.worker import Exclusion, Worker

__all__ = [
    "ApiToken",
    "Campaign",
    "Check",
    "Collaborator",
    "Exclusion",
    "ExplanationChunk",
    "Heartbeat",
    "Import",
    "Invitation",
    "Item",
    "Job",
    "Result",
    "Run",
    "SketchVersion",
    "SurveyQuestion",
    "Vote",
    "Worker",
]
