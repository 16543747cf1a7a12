from django.urls import path

from annotation.studies.views import rating

app_name = "rate"
urlpatterns = [
    path("<slug:token>/save/", rating.save_case, name="save"),
    path("<slug:token>/case/", rating.get_case, name="case"),
    path("<slug:token>/keep/", rating.keep_alive, name="keep"),
    path("<slug:token>/withdraw/", rating.withdraw_rater, name="withdraw"),
    path("<slug:token>/", rating.show_rating_page, name="page"),
]
