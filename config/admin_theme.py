"""The admin's django-unfold settings, in the game's colours."""

from django.templatetags.static import static

PAPER_TO_INK = {
    "50": "#faf6ec",
    "100": "#f3ecdd",
    "200": "#e4dac6",
    "300": "#d2c6ae",
    "400": "#a79b88",
    "500": "#756957",
    "600": "#5a4f42",
    "700": "#3f372e",
    "800": "#2a2520",
    "900": "#1d1a16",
    "950": "#14110e",
}
RED = {
    "50": "#fcf3f0",
    "100": "#f9e4de",
    "200": "#f3c9be",
    "300": "#eaa797",
    "400": "#e58f7b",
    "500": "#d9715a",
    "600": "#8f2d22",
    "700": "#7a251c",
    "800": "#641f18",
    "900": "#511b15",
    "950": "#2e0d0a",
}
UNFOLD = {
    "SITE_TITLE": "Hearsay studio",
    "SITE_HEADER": "Hearsay",
    "SITE_SUBHEADER": "Studio",
    "SITE_SYMBOL": "history_edu",
    "SITE_FAVICONS": [{"rel": "icon", "href": lambda request: static("favicon.svg")}],
    "COLORS": {"base": PAPER_TO_INK, "primary": RED},
    "STYLES": [lambda request: static("css/fonts.css"), lambda request: static("css/admin.css")],
    "SCRIPTS": [lambda request: static("js/single-click.js")],
    "DASHBOARD_CALLBACK": "studio.desk.dashboard.fill_dashboard",
    "SIDEBAR": {"navigation": "studio.sidebar.list_sections"},
}
