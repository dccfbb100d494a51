"""Django's settings. docs/running.md lists the environment variables that change them."""

import os
from pathlib import Path

from csp.constants import NONE, SELF

from config import admin_theme, environment, messaging, proxy
from config.logs.setup import describe_logging

# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = environment.open_data_folder()

SECRET_KEY = environment.load_secret_key(DATA_DIR)
DEBUG = False
TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 60 * 60
LANGUAGE_COOKIE_SAMESITE = "Lax"
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
FORMAT_MODULE_PATH = "config.formats"

_address = proxy.read_public_address()
PUBLIC_URL = _address.url
TRUSTED_PROXIES = proxy.read_trusted_proxies(_address)
# Left empty, `hearsay serve` fills it in to suit the address that it listens on.
ALLOWED_HOSTS = environment.read_list("HEARSAY_ALLOWED_HOSTS")
if PUBLIC_URL:
    ALLOWED_HOSTS.append(_address.name)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _address.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _address.host
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Browsers' preload list binds a whole domain for years, which is for its holder to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "ninja",
    "simple_history",
    "config",
    "accounts",
    "metrics",
    "inference",
    "turns",
    "memory",
    "personas",
    "adventures",
    "moderation",
    "bridges",
    "studio",
    "web",
    "operations",
]
MIDDLEWARE = [
    "config.game_handler.game_call_middleware",
    "django.middleware.security.SecurityMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "config.middleware.PolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "config.languages.PageLanguageMiddleware",
    "config.middleware.SlashMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "simple_history.middleware.HistoryRequestMiddleware",
    "web.link_code_guard.LinkCodeMiddleware",
]
ROOT_URLCONF = "config.urls"
ASGI_APPLICATION = "config.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
UNFOLD = admin_theme.UNFOLD

DATABASES = {"default": environment.describe_database(os.environ.get("DATABASE_URL", ""), DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = messaging.read_redis_url()
CHANNEL_LAYERS = {"default": messaging.describe_channel_layer(REDIS_URL)}
CELERY = messaging.describe_celery(REDIS_URL)

MODEL_TIMEOUT_SECONDS = environment.read_number("HEARSAY_MODEL_TIMEOUT", 120, least=1)
NOTEBOOK_SORT_MESSAGES = int(environment.read_number("HEARSAY_SORT_MESSAGES", 10, least=1))
NOTEBOOK_FILING_HOURS = environment.read_number("HEARSAY_FILING_HOURS", 18, least=0)
NOTEBOOK_MIRROR = os.environ.get("HEARSAY_NOTEBOOK_FILES") == "on"
TELEGRAM_API = (os.environ.get("HEARSAY_TELEGRAM_API") or "https://api.telegram.org").rstrip("/")
DISCORD_API = (os.environ.get("HEARSAY_DISCORD_API") or "https://discord.com/api/v10").rstrip("/")
SCRIPTS_ALLOWED = os.environ.get("HEARSAY_SCRIPTS") != "off"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "library"
LOGOUT_REDIRECT_URL = "login"
SIGN_UP_OPEN = os.environ.get("HEARSAY_SIGN_UP") == "open"
CSRF_FAILURE_VIEW = "operations.views.answer_stale_form"

RATE_LIMITS = os.environ.get("HEARSAY_RATE_LIMITS") != "off"
TOKEN_CALLS_PER_MINUTE = int(
    environment.read_number("HEARSAY_TOKEN_RATE", 6000, least=1, most=10**7)
)
DAILY_TOKENS = int(environment.read_number("HEARSAY_DAILY_TOKENS", 0, least=0, most=10**9))
PLAYER_CALLS_PER_MINUTE = int(environment.read_number("HEARSAY_PLAYER_RATE", 120, least=1))

# Other sites' pages may call the APIs with a token. They never get to use a visitor's session.
CORS_ALLOWED_ORIGINS, CORS_ALLOW_ALL_ORIGINS = environment.read_origins("HEARSAY_CORS_ORIGINS")
CORS_URLS_REGEX = r"^/(api|v1)/"
# Any header, since clients such as OpenAI's add their own. The wildcard omits Authorization.
CORS_ALLOW_HEADERS = ("authorization", "*")
CORS_EXPOSE_HEADERS = ("ETag", "Retry-After", "x-should-retry")

# Room for a game's batch of 1,000 long events.
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 1024 * 1024
# The admin names every selected card when it asks whether to delete them.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

LOGGING = describe_logging()
METRICS_SAVE_SECONDS: float | None = 5

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "api.auth.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["api.parsers.CleanJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "api.resources.pagination.ResourcePagination",
    "DEFAULT_SCHEMA_CLASS": "api.openapi_docs.generators.ResourceSchema",
    "EXCEPTION_HANDLER": "api.problems.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Hearsay resources",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "api.openapi_docs.generators.finish_document",
    ],
    "ENUM_NAME_OVERRIDES": {
        "PromptRoleEnum": "memory.placement.Role",
        "StatusEnum": "adventures.models.Report.Status",
        "ChatStatusEnum": "bridges.models.Chat.Status",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}
