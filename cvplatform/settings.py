"""Every setting that an operator changes is an environment variable; docs/deployment.md lists them."""

from datetime import timedelta
from pathlib import Path

import django_stubs_ext
import environ
from django.utils.csp import CSP

from cvplatform.environment import (
    parse_database_url,
    parse_host,
    parse_storage_config,
    parse_time_zone,
    read_positive_number,
)
from cvplatform.home import get_or_create_secret_key

django_stubs_ext.monkeypatch()
env = environ.Env()

PACKAGE_DIRECTORY = Path(__file__).parent
HOME = Path(env.str("COURTVIEW_HOME", "") or "~/.courtview").expanduser().resolve()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = env.str("COURTVIEW_SECRET_KEY", "") or get_or_create_secret_key(HOME)
DEBUG = env.bool("COURTVIEW_DEBUG", False)

# The public URL, if the site is not only served locally. An https URL implies a reverse proxy.
SITE_URL = env.str("COURTVIEW_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if SITE_URL:
    ALLOWED_HOSTS.append(parse_host(SITE_URL))
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains and HSTS preloading are the domain owner's decision.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
    AXES_CLIENT_IP_CALLABLE = "cvplatform.middleware.get_client_ip"

INSTALLED_APPS = [
    "cvplatform",
    "cvplatform.api",
    "cvplatform.demo",
    "cvplatform.drafting",
    "cvplatform.reports",
    "annotation",
    "annotation.jobs",
    "annotation.cases",
    "annotation.runs",
    "annotation.studies",
    "annotation.retired.exchange",
    "django.contrib.admin.apps.SimpleAdminConfig",  # urls.py runs autodiscovery, so that commands skip it
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "cvplatform.accounts",  # after auth, whose admin it replaces
    "axes",
    "django_htmx",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "cvplatform.middleware.StaffOnlyMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
}

ROOT_URLCONF = "cvplatform.urls"
WSGI_APPLICATION = "cvplatform.wsgi.application"
FORM_RENDERER = "cvplatform.forms.SiteFormRenderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel has the templates inside the package.
        "DIRS": [PACKAGE_DIRECTORY / "templates", PACKAGE_DIRECTORY.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["annotation.templatetags.builtins"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

# Data
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": parse_database_url(env.str("DATABASE_URL"))}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "courtview.sqlite3"}}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # Acquire the write lock when a transaction begins: upgrading a read lock can fail without waiting.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL",
    }
STORAGES = {
    "default": parse_storage_config(env.str("COURTVIEW_FILES", "") or str(HOME / "files")),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
FILE_UPLOAD_PERMISSIONS = 0o600
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# Workers
JOBS_CELERY_APP = "cvplatform.celery.app"
CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or f"sqla+sqlite:///{HOME / 'queue.sqlite3'}"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
STALE_AFTER = timedelta(seconds=read_positive_number("COURTVIEW_STALE_SECONDS", 60))

# Authentication
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "cvplatform.accounts.passwords.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "accounts:sign_in"
SESAME_MAX_AGE = timedelta(days=1)
SESAME_TOKENS = ["sesame.tokens_v2"]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False

# The API
API_REQUESTS_A_MINUTE = read_positive_number("COURTVIEW_API_REQUESTS_A_MINUTE", 600)
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "cvplatform.api.access.BearerTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["cvplatform.api.access.StaffPermission"],
    "DEFAULT_THROTTLE_CLASSES": ["cvplatform.api.access.TokenThrottle"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "cvplatform.api.negotiation.FormatNegotiation",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.MultiPartParser"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "cvplatform.api.pagination.IdCursorPagination",
    "DEFAULT_SCHEMA_CLASS": "cvplatform.api.schema.ErrorAwareSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "cvplatform.api.errors.handle_exception",
    "NON_FIELD_ERRORS_KEY": "request",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "CourtView",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATIONS": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],
    "SERVE_PERMISSIONS": ["cvplatform.api.access.StaffPermission"],
    "AUTHENTICATION_WHITELIST": ["cvplatform.api.access.BearerTokenAuthentication"],
}

# Languages
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE_DIRECTORY / "locale"]
TIME_ZONE = parse_time_zone(env.str("COURTVIEW_TIME_ZONE", ""))

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "loggers": {
        name: {"handlers": ["stderr"], "level": "ERROR", "propagate": False}
        for name in ("django", "axes", "cvplatform")
    },
}
