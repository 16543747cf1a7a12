"""Factories for synthetic studies, and a client that sends the same requests as the rating page."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.test import Client
from django.utils import timezone

from annotation.cases.models import Case, Corpus
from annotation.runs.models import Output
from annotation.studies import designing, raters
from tests.runs import create_run

CHARGES = ["故意伤害罪", "交通肇事罪"]
FACTS = [
    "{}号摊位前，被告人因琐事与被害人甲争吵，持木凳将其打伤。经鉴定，被害人甲的损伤为轻伤。",
    "被告人驾驶货车行至{}号路口时撞倒被害人甲，致其死亡。交警认定被告人负事故全部责任。",
]
REFERENCES = [
    "被告人<name>故意伤害他人身体，致一人轻伤",
    "被告人<name>违反交通运输管理法规，致一人死亡，负事故全部责任",
]
PHRASES = [
    "无视国家法律",
    "不能冷静行事",
    "未尽注意义务",
    "侵犯他人权益",
    "造成危害后果",
    "妨害社会秩序",
    "置他人于不顾",
]


def get_system_text(system):
    """Return the output of the system at index `system`, as a rater sees it."""
    return f"{PHRASES[system]}，应予惩处。"


def get_system_index(text):
    return next(index for index, phrase in enumerate(PHRASES) if phrase in text)


def make_runs(cases=6, systems=3, write=lambda system, case: get_system_text(system), corpus="invented"):
    corpus = Corpus.objects.create(name=corpus)
    rows = Case.objects.bulk_create(
        Case(
            corpus=corpus,
            key=f"case-{n}",
            split="test",
            charge=CHARGES[n % 2],
            raw_fact="赵钱孙" + FACTS[n % 2].format(n),
            fact=FACTS[n % 2].format(n),
            rationale_words=REFERENCES[n % 2],
        )
        for n in range(cases)
    )
    runs = []
    for system in range(systems):
        name = f"secret_{system}"
        runs.append(create_run(corpus, system=name, name=name, imported=True, finished=timezone.now()))
        Output.objects.bulk_create(
            Output(run=runs[-1], case=case, masked=write(system, n)) for n, case in enumerate(rows)
        )
    return runs


def make_study(cases=6, systems=3, runs=None, name="secret study", **design):
    study = designing.create_study(name, runs or make_runs(cases, systems), **{"size": cases} | design)
    designing.open_study(study)
    return study


def enroll_rater(study, name=""):
    rater = raters.invite(study, name)
    raters.record_consent(rater, "law_student")
    return rater


def make_payload(case, values=lambda text: [5, 4, 1], **overrides):
    answers = [{"values": values(text)} for text in case["candidates"]]
    return {"number": case["number"], "key": uuid.uuid4().hex, "answers": answers} | overrides


def run_concurrently(functions):
    """Call each function in its own thread, released by one barrier, and return the results."""
    functions = list(functions)
    barrier = threading.Barrier(len(functions))

    def call(function):
        barrier.wait()
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(functions)) as pool:
        return list(pool.map(call, functions))


class RaterClient:
    """A test client for a new rater who has consented."""

    def __init__(self, study, name=""):
        self.rater, self.client = enroll_rater(study, name), Client()
        self.link = self.rater.get_absolute_url()

    def post(self, path, body=None):
        return self.client.post(f"{self.link}{path}/", body or {}, content_type="application/json")

    def post_json(self, path, body=None):
        response = self.post(path, body)
        assert response.status_code == 200, response.content.decode()
        return response.json()

    def get_case(self, number=None):
        return self.post_json("case", {"number": number}).get("case")

    def rate_case(self, case=None, values=lambda text: [5, 4, 1], **overrides):
        """Save `case`, by default the current one, and return the next case or None."""
        return self.post_json("save", make_payload(case or self.get_case(), values, **overrides)).get("case")

    def rate_all(self, values=lambda text: [5, 4, 1]):
        rated_cases, case = [], self.get_case()
        while case:
            rated_cases.append(case)
            case = self.rate_case(case, values)
        return rated_cases
