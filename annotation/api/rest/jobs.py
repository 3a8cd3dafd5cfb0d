"""What imports and runs share."""

from rest_framework import serializers

from annotation.api.rest.serializers import StrictModelSerializer
from annotation.models import Job
from annotation.queries.background import health


class JobSerializer(StrictModelSerializer):
    FIELDS = [
        *("id", "state", "progress", "waiting_because", "error", "summary"),
        *("created_at", "finished_at"),
    ]

    summary = serializers.DictField()
    waiting_because = serializers.SerializerMethodField(
        help_text="Why a queued job is not starting. Empty if it only waits its turn."
    )

    def get_waiting_because(self, job: Job) -> str:
        if job.state != Job.State.QUEUED:
            return ""
        # One reason holds for a whole page of jobs.
        if "waiting_because" not in self.context:
            self.context["waiting_because"] = health.waiting_reason([job])
        return self.context["waiting_because"]
