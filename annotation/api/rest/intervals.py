from rest_framework import serializers

from annotation.api.rest.serializers import StrictSerializer


class Interval(StrictSerializer):
    """A figure and its 95% confidence interval."""

    value = serializers.FloatField()
    low = serializers.FloatField()
    high = serializers.FloatField()


class PairedTest(StrictSerializer):
    """Two scores of the same items. `difference` is after minus before."""

    before = Interval()
    after = Interval()
    difference = Interval()
    p_value = serializers.FloatField()
    is_real = serializers.BooleanField(help_text="`p_value` is below 0.05.")
    items = serializers.IntegerField()
    gained = serializers.IntegerField(help_text="Items that scored higher after.")
    lost = serializers.IntegerField(help_text="Items that scored lower after.")
