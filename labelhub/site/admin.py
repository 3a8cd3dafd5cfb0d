"""Django's pages for accounts and groups, which save only what was changed."""

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User

from annotation.views.merging_admin import MergingAdmin

admin.site.unregister([User, Group])


@admin.register(User)
class UserAdmin(MergingAdmin, auth_admin.UserAdmin):
    readonly_fields = ["last_login", "date_joined"]


@admin.register(Group)
class GroupAdmin(MergingAdmin, auth_admin.GroupAdmin):
    pass
