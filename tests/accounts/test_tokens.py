from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from accounts.models import ApiToken, User
from accounts.tokens import find_user, issue_token

pytestmark = pytest.mark.django_db


def print_token(*arguments):
    output = StringIO()
    call_command("token", *arguments, stdout=output)
    return output.getvalue().splitlines()[-1]


def test_a_token_finds_its_user_in_one_query(django_assert_num_queries):
    ada = User.objects.create_user("ada")
    token = issue_token(ada)
    issue_token(User.objects.create_user("bram"))

    with django_assert_num_queries(1):
        assert find_user(token) == ada


def test_nothing_stored_works_as_the_token():
    token = issue_token(User.objects.create_user("ada"))

    stored = [str(value) for value in ApiToken.objects.values_list().get()]

    assert not any(token in value or find_user(value) for value in stored)


@pytest.mark.parametrize("junk", ["", " ", "hs_", "\0", "\ud800", "龙门", "%", "x" * 9000], ids=len)
def test_junk_finds_nobody(junk):
    issue_token(User.objects.create_user("ada"))

    assert find_user(junk) is None


def test_a_switched_off_account_loses_its_tokens():
    token = issue_token(User.objects.create_user("ada"))
    User.objects.update(is_active=False)

    assert find_user(token) is None
    with pytest.raises(CommandError, match="switched off"):
        print_token("ada")


@pytest.mark.parametrize(
    ("flags", "is_superuser"),
    [(["--create"], False), (["--admin"], True), (["--create", "--admin"], True)],
)
def test_the_command_makes_a_creator_or_a_superuser(flags, is_superuser):
    user = find_user(print_token("ada", *flags))

    assert (user.is_creator, user.is_staff, user.is_superuser) == (True, True, is_superuser)
    assert not user.has_usable_password()


def test_a_second_token_leaves_the_first_and_the_role_alone():
    player = User.objects.create_user("ada", password="a long secret")

    first, second = print_token("ada"), print_token("ada")

    assert first != second
    assert find_user(first) == find_user(second) == player
    assert not find_user(second).is_creator
    assert find_user(second).check_password("a long secret")


def test_the_command_makes_no_account_unless_asked():
    with pytest.raises(CommandError, match="Add --create"):
        print_token("ada")


@pytest.mark.parametrize("name", ["", "two words", "<b>", "x" * 151], ids=len)
def test_the_command_refuses_a_name_that_could_not_sign_in(name):
    with pytest.raises(CommandError):
        print_token(name, "--create")

    assert not User.objects.exists()
