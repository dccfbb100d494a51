from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from accounts.models import User
from accounts.tokens import issue_token


class Command(BaseCommand):
    help = "Print a new API token for a user."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", metavar="USER")
        parser.add_argument("--create", action="store_true", help="Make USER a creator account.")
        parser.add_argument("--admin", action="store_true", help="Make USER a superuser.")

    @transaction.atomic
    def handle(self, *, username: str, create: bool, admin: bool, **options: Any) -> str:
        username = clean_username(username)
        user = User.objects.filter(username=username).first()
        if user is None:
            if not (create or admin):
                raise CommandError(f"There is no user {username}. Add --create to make one.")
            user = User.objects.create_user(username)
        if not user.is_active:
            raise CommandError(f"The account {username} is switched off.")
        user.is_creator |= create
        user.is_superuser |= admin
        user.save()
        return issue_token(user)


def clean_username(username: str) -> str:
    try:
        return User._meta.get_field("username").clean(User.normalize_username(username), None)
    except ValidationError as error:
        raise CommandError(" ".join(error.messages)) from error
