from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts import views
from accounts.sign_in_limits import limit_sign_ins

urlpatterns = [
    path("login/", limit_sign_ins(views.SignInView.as_view()), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", views.ChangePasswordView.as_view(), name="password_change"),
    path("sign-up/", views.sign_up, name="sign-up"),
    path("invitation/<slug:secret>/", views.accept_invitation, name="accept-invitation"),
    path("owner/<slug:secret>/", views.create_owner, name="create-owner"),
]
