from django.db import models


class Leftover(models.Model):
    """A private file or folder that no row names any more, and that is yet to be deleted."""

    name = models.CharField(max_length=300)

    def __str__(self) -> str:
        return self.name
