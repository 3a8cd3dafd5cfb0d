from django.contrib import admin
from django.contrib.auth import views as auth_views
from django.urls import include, path

from annotation.views.base import account_page
from labelhub.site import accounts, health

admin.site.site_header = admin.site.site_title = "LabelHub administration"

change_password = account_page(accounts.ChangePassword.as_view())

urlpatterns = [
    path("", include("annotation.urls")),
    path("healthz", health.healthz, name="healthz"),
    path("health/", health.health_page, name="health"),
    path("setup/", accounts.setup, name="setup"),
    path("accounts/login/", accounts.SignIn.as_view(), name="login"),
    path("accounts/logout/", auth_views.LogoutView.as_view(), name="logout"),
    path("accounts/password/", change_password, name="password_change"),
    path("admin/", admin.site.urls),
]
