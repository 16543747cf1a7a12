from django.utils.translation import gettext_lazy as _

# Display titles of the stages that handlers report. A stage that is not listed is shown by its name.
STAGE_TITLES = {
    "waiting": _("Waiting for another import"),
    "importing": _("Importing (kB)"),
    "reading": _("Reading rows"),
    "storing": _("Storing"),
    "loading": _("Loading cases"),
    "counting": _("Counting word vectors"),
    "training": _("Training"),
    "measuring": _("Fitting the length of outputs"),
    "indexing": _("Indexing facts"),
    "charges": _("Learning to predict charges"),
    "aligning": _("Aligning words"),
    "extracting": _("Extracting phrases"),
    "tuning": _("Tuning weights"),
    "decoding": _("Decoding"),
    "scoring": _("Scoring"),
    "analysing": _("Analyzing"),
    "awaiting runs": _("Waiting for the runs"),
    "simulating": _("Simulating raters"),
}
