"""What each route is for, takes and returns. Its methods, path and roles are read from the route itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.annotation import exports
from apps.annotation.adjudication import Dispute
from apps.annotation.api import managing, rating
from apps.annotation.crowd import Opened
from apps.annotation.definition import Definition
from apps.annotation.review import api as review_api
from apps.annotation.review import files as review_files
from apps.catalogue.adding import ModelChanges, NewModel
from apps.catalogue.api import PoolSerializer
from apps.consort import api as consort_api
from apps.consort.results import report as audit_report
from apps.consort.results.api import AnalysisSerializer
from apps.corpus.abstract_api import AbstractsImportSerializer
from apps.corpus.api import ImportSerializer
from apps.pipeline.api import RunSerializer
from apps.pipeline.comparing import report as comparison
from apps.pipeline.comparing.api import WorkSerializer
from apps.pipeline.estimates import RunEstimate
from apps.pipeline.experiments import report as tables
from apps.pipeline.question_api import PairEditsSerializer, StandingEditsSerializer
from apps.pipeline.staffing import Staffing
from apps.site.openapi import (
    abstracts,
    audit_results,
    comparisons,
    consort,
    extractors,
    faithful,
    figures,
    inputs,
    meetings,
    models,
    questions,
    reviews,
    shapes,
)
from apps.site.openapi.shapes import page
from secondread.agreement.planning import Plan
from secondread.consort.checklists import Checklist


@dataclass(frozen=True)
class Operation:
    name: str
    summary: str
    returns: type | None = None
    status: int = 200
    note: str = ""
    body: type | None = None
    query: type | None = None
    example: Mapping[str, Any] = field(default_factory=dict)
    """Of the body, or with none, of the query."""
    files: Sequence[str] = ()
    """For a download: the names that it goes by."""
    refusals: Mapping[int, str] = field(default_factory=dict)


_PAIRWISE = {"corpus": "clinic", "protocol": "pairwise", "systems": ["reference", "draft"]}
_ANSWER = {"assignment": 1, "version": 0, "answers": {"preference": "A"}}
_INVALID = {422: "An answer is missing or off the scale."}
_NOT_YOURS = {403: "Only an administrator may do this to a folder or an endpoint."}
_POOL = {"name": "small", "models": ["HuggingFaceTB/SmolLM2-360M-Instruct"], "judges": ["google/flan-t5-base"]}
_CHECKLIST = {
    "name": "pilot",
    "version": 1,
    "criteria": [{"code": "1", "title": "Harms", "question": "Are harms reported?", "rule": "harms"}],
}
_STALE = {409: "A question was changed meanwhile. Nothing was saved."}

# One line says what a route is, and the next what it takes.
# fmt: off
GROUPS: dict[str, dict[str, Operation]] = {
    "Corpora": {
        "POST imports/": Operation(
            "importDialogues", "Import dialogues and summaries", shapes.Imported, 201,
            body=ImportSerializer, example={"file": ["visits.csv"], "corpus": "clinic"}),
        "GET corpora/": Operation("listCorpora", "List the corpora", page(shapes.Corpus)),
        "GET corpora/{corpus_id}/dialogues/": Operation(
            "listDialogues", "List or search a corpus's dialogues", page(shapes.Dialogue), query=inputs.Search),
        "GET corpora/{corpus_id}/export.jsonl": Operation(
            "exportCorpus", "Download a corpus", files=["export.jsonl"],
            note="One dialogue or abstract per line."),
        "POST imports/abstracts/": Operation(
            "importAbstracts", "Import trial abstracts, or look them up in PubMed", abstracts.ImportedAbstracts, 201,
            body=AbstractsImportSerializer, example={"file": ["search.ris"], "corpus": "trials"},
            refusals={503: "PubMed could not be reached. Nothing was stored."}),
        "GET corpora/{corpus_id}/abstracts/": Operation(
            "listAbstracts", "List or search a corpus's abstracts", page(abstracts.AbstractRecord),
            query=abstracts.AbstractSearch),
        "POST corpora/{corpus_id}/look-up/": Operation(
            "lookUpAbstracts", "Look up the records that have no abstract", abstracts.ImportedAbstracts,
            refusals={503: "PubMed could not be reached."}),
        "POST corpora/{corpus_id}/unblind/": Operation(
            "unblind", "See the systems of a corpus that you are rating", None, 204,
            note="Unless you run the study, your part in it ends."),
    },
    "Runs": {
        "GET runs/": Operation("listRuns", "List the runs", page(shapes.Run)),
        "POST runs/": Operation(
            "createRun", "Queue a run", shapes.Run, 201,
            body=RunSerializer, example={"method": "select", "corpus": "clinic", "limit": 10},
            note="If the very same run is already under way, that is the one returned."),
        "POST runs/estimate/": Operation(
            "estimateRun", "Estimate a run's calls and time, and queue nothing", RunEstimate,
            body=RunSerializer, example={"method": "select", "corpus": "clinic", "limit": 10},
            note="With nothing cached. A judge's run has none."),
        "GET runs/{run_id}/": Operation("getRun", "Get a run's state, progress and wins", shapes.Run),
        "POST runs/{run_id}/cancel/": Operation("cancelRun", "Cancel a run", shapes.Run),
        "POST runs/{run_id}/resume/": Operation("resumeRun", "Resume a failed or cancelled run", shapes.Run),
        "GET runs/{run_id}/adapter.zip": Operation(
            "getAdapter", "Download a fine-tuning's LoRA adapter", files=["adapter.zip"], note="Plain peft loads it."),
        "GET workers/": Operation("listWorkers", "See the workers and their queues", Staffing),
        "GET runs/{run_id}/picks/": Operation("listPicks", "See why each summary was picked", page(shapes.Pick)),
    },
    "Faithful and meeting runs": {
        "GET runs/{run_id}/tables/": Operation(
            "getTables", "Get a run's tables", meetings.RunTables,
            note="By its `method`, they are `FaithfulTables` or `MeetingTables`."),
        "GET runs/{run_id}/tables/{name}": Operation("exportTables", "Download them", files=tables.FILES),
        "GET runs/{run_id}/candidates/": Operation(
            "listCandidates", "See each dialogue's candidates and entities", page(faithful.DialogueCandidates)),
        "GET runs/{run_id}/meetings/": Operation(
            "listMeetings", "See each meeting's passages, scores and summaries", page(meetings.MeetingOutcome)),
        "GET runs/{run_id}/adapters/{way}.zip": Operation(
            "getSummariser", "Download a summariser's LoRA adapter", files=["adapter.zip"],
            note="`way` is `plain`, `multitask`, `oracle` or `pipeline`; or a meeting run's stage, such as `start`."),
        "POST runs/{run_id}/study/": Operation(
            "makeBestOfThree", "Make the best-of-three study of its systems", shapes.Study, 201,
            note="If the caller has such a study open, that is the one returned."),
    },
    "Extractors": {
        "GET extractors/": Operation(
            "listExtractors", "List the extractors, trained or not", extractors.Extractors,
            note="To train one, queue a run with the method `extractor`."),
        "GET runs/{run_id}/extractor/": Operation(
            "getExtractorTraining", "Get an extractor run's held-out figures", extractors.ExtractorTraining),
    },
    "Models": {
        "GET models/": Operation("listModels", "List the added, tuned and presets' models", page(models.ListedModel)),
        "POST models/": Operation(
            "addModel", "Add a hub name, a folder or an endpoint", models.ListedModel, 201,
            body=NewModel, example={"source": "Qwen/Qwen3-4B", "name": "qwen"}, refusals=_NOT_YOURS),
        "GET models/{name}/": Operation("getModel", "Get a model, with its last test", models.ListedModel),
        "PATCH models/{name}/": Operation(
            "changeModel", "Change an added model", models.ListedModel,
            body=ModelChanges, example={"engine": "transformers"}, refusals=_NOT_YOURS),
        "DELETE models/{name}/": Operation(
            "removeModel", "Remove an added model", None, 204,
            note="Not while it is in a pool, nor an endpoint while a run is using it.", refusals=_NOT_YOURS),
        "POST models/{name}/test/": Operation(
            "testModel", "Start a test with a fixed prompt", models.ListedModel, 202,
            note="Get the model until its `test` has `passed` or `failed`. A local one needs a worker.",
            refusals={403: "Only an administrator may test an endpoint."}),
        "GET pools/": Operation("listPools", "List the pools", page(models.Pool)),
        "POST pools/": Operation("createPool", "Build a pool", models.Pool, 201, body=PoolSerializer, example=_POOL),
        "PUT pools/{pool_id}/": Operation(
            "replacePool", "Replace a pool", models.Pool, body=PoolSerializer, example=_POOL),
        "DELETE pools/{pool_id}/": Operation("removePool", "Remove a pool", None, 204),
    },
    "Comparisons": {
        "GET corpora/{corpus_id}/comparison/": Operation(
            "getComparison", "Compare a corpus's systems", comparisons.CorpusComparison,
            query=comparisons.ComparisonChoice, note="It starts nothing. `pending` says what work is still to do."),
        "POST corpora/{corpus_id}/comparison/": Operation(
            "startComparison", "Score the summaries, or try smaller pools", comparisons.CorpusComparison,
            body=WorkSerializer, example={"work": "overlap"}, note="A little work is done at once, and more in a run."),
        "GET corpora/{corpus_id}/comparison/{name}": Operation(
            "exportComparison", "Download a comparison's tables",
            files=comparison.FILES, query=comparisons.ComparisonChoice),
    },
    "Questions": {
        "GET corpora/{corpus_id}/questions/": Operation(
            "getPairs", "Get a dialogue's question–answer pairs and their edits", questions.Pairs,
            query=inputs.OneDialogue, example={"dialogue": "call-0"}),
        "POST corpora/{corpus_id}/questions/": Operation(
            "editPairs", "Fix, drop, add or weight a dialogue's pairs, or undo an edit", questions.Pairs,
            body=PairEditsSerializer, refusals=_STALE, note="If the dialogue has had a run, its pick is recomputed.",
            example={"dialogue": "call-0", "changes": [{"question": "Any allergy?", "answer": "Latex", "weight": 3}]}),
        "GET corpora/{corpus_id}/standing-questions/": Operation(
            "getStandingQuestions", "Get the questions asked of every dialogue", questions.StandingQuestions),
        "POST corpora/{corpus_id}/standing-questions/": Operation(
            "editStandingQuestions", "Change those questions, or undo an edit", questions.StandingQuestions,
            body=StandingEditsSerializer, refusals=_STALE, note="Every pick in the corpus is recomputed.",
            example={"changes": [{"question": "How old is the patient?", "weight": 2}]}),
    },
    "Studies": {
        "GET studies/": Operation("listStudies", "List your studies", page(shapes.Study)),
        "POST studies/": Operation(
            "createStudy", "Create a study", shapes.Study, 201,
            body=inputs.NewStudy, example={"name": "pilot"} | _PAIRWISE),
        "POST studies/import/": Operation(
            "importRatings", "Make a study from ratings given elsewhere", shapes.ImportedStudy, 201,
            body=managing.RatingsImportSerializer, example={"file": ["ratings.csv"], "name": "earlier"}),
        "GET plan/": Operation(
            "planStudy", "Work out how many dialogues a study needs", shapes.Size,
            query=Plan, example={"preference": 0.6}, note=Plan.__doc__ or ""),
        "GET studies/{study_id}/": Operation("getStudy", "Get a study", shapes.Study),
        "GET studies/{study_id}/definition/": Operation("getDefinition", "Get a study's definition", Definition),
        "PUT studies/{study_id}/definition/": Operation(
            "replaceDefinition", "Replace a study's definition", Definition,
            body=inputs.Settings, example=_PAIRWISE | {"raters_per_item": 2},
            note="Only until it has ratings or a judge. People keep their links, and start again."),
        "GET studies/{study_id}/preview/": Operation(
            "previewStudy", "See a study as its raters will", shapes.Preview, note="No seat is taken."),
        "POST studies/{study_id}/close/": Operation("closeStudy", "Close a study", shapes.Study),
        "POST studies/{study_id}/reopen/": Operation("reopenStudy", "Reopen a study", shapes.Study),
    },
    "People": {
        "GET studies/{study_id}/raters/": Operation("listRaters", "List a study's people", page(shapes.Rater)),
        "POST studies/{study_id}/raters/": Operation(
            "invite", "Make personal links", shapes.Links, 201, body=managing.InviteSerializer, example={"count": 2}),
        "POST studies/{study_id}/raters/{rater_id}/revoke/": Operation(
            "revokeRater", "End someone's access", None, 204, note="Their ratings stay."),
        "POST studies/{study_id}/raters/{rater_id}/exclude/": Operation(
            "excludeRater", "Take a rater's work out of the results", shapes.Requeued,
            body=managing.ExclusionSerializer, example={"reason": "Failed two checks"}),
        "POST studies/{study_id}/raters/{rater_id}/restore/": Operation(
            "restoreRater", "Undo an exclusion", None, 204),
        "POST studies/{study_id}/open-link/": Operation(
            "openLink", "Make a link for a crowd platform", Opened, 201,
            body=managing.OpenLinkSerializer, example={"participants": 50}, note="It replaces any earlier one."),
        "DELETE studies/{study_id}/open-link/": Operation(
            "closeLink", "Close the crowd's link", None, 204, note="Those who have come in can still finish."),
        "POST crowd/{secret}/": Operation(
            "joinCrowd", "Join through the crowd's link", shapes.Admission, 201,
            body=rating.ParticipantSerializer, example={"participant": "5f8a01"},
            note="`secret` is the last part of that link. Joining again ends the participant's earlier token.",
            refusals={409: "The study is closed or full, or this participant's part has ended."}),
    },
    "Rating": {
        "POST studies/{study_id}/consent/": Operation("consent", "Agree to take part", reviews.NextToDo),
        "GET studies/{study_id}/rate/": Operation(
            "nextItem", "Get your next item", reviews.NextToDo, note="It takes a seat on that item."),
        "POST studies/{study_id}/rate/": Operation(
            "rate", "Answer an item, and get the next", reviews.Saved,
            body=rating.RatingSerializer, example=_ANSWER, note="The same submission twice counts once.",
            refusals={409: "The item was answered elsewhere or given away, or you cannot rate now."} | _INVALID),
        "POST studies/{study_id}/rate/{assignment_id}/verdicts/": Operation(
            "openVerdicts", "See a checker's verdicts on an abstract that you have answered", shapes.Screen,
            note="It is recorded, and so is any answer that you change afterwards.",
            refusals={409: "You have not answered it, or you cannot rate now."}),
    },
    "Review": {
        "POST studies/{study_id}/rate/draft/": Operation(
            "saveDraft", "Save a review without signing it", reviews.Revision,
            body=review_api.DraftSerializer, example={"assignment": 1, "work": {"edits": {"0": "Chest pain."}}},
            note="To sign, answer the item with a `decision`: `approved`, `corrected` or `rejected`.",
            refusals={409: "The draft was changed elsewhere.", 422: "The work does not fit the report."}),
        "GET studies/{study_id}/reviews/": Operation(
            "listReviews", "List the signed reports", page(reviews.SignedReport),
            note="The latest version of each, without those of excluded reviewers."),
        "GET studies/{study_id}/reviews/export/{name}": Operation(
            "exportReviews", "Download signed reports, faults or the training set",
            files=review_files.FILES, query=inputs.Naming),
        "GET studies/{study_id}/training-set/": Operation(
            "getTrainingSet", "Count the training set", reviews.TrainingSet),
        "POST studies/{study_id}/training-set/": Operation(
            "storeTrainingSet", "Add the training set to the corpus, as a system", reviews.TrainingSet),
    },
    "Adjudication": {
        "GET studies/{study_id}/disputes/": Operation(
            "listDisputes", "List the items on which raters disagree", page(Dispute),
            note="The most disputed first. An item waits until it has all its ratings, or the study has closed."),
        "GET studies/{study_id}/adjudicate/": Operation("nextDispute", "Get the next unsettled item", shapes.Case),
        "GET studies/{study_id}/adjudicate/{item_id}/": Operation("getDispute", "Get one disputed item", shapes.Case),
        "POST studies/{study_id}/adjudicate/": Operation(
            "adjudicate", "Settle an item, and get the next", shapes.Case,
            body=rating.SubmissionSerializer, example=_ANSWER, note="`skip` has no effect here.",
            refusals={409: "The item is not ready, or was settled meanwhile."} | _INVALID),
    },
    "Results": {
        "GET studies/{study_id}/dashboard/": Operation(
            "getDashboard", "See coverage, pace and how each rater is doing", figures.Dashboard),
        "GET studies/{study_id}/report/": Operation(
            "getReport", "Get a study's statistics", figures.Report, query=inputs.Naming),
        "GET studies/{study_id}/export/{name}": Operation(
            "exportStudy", "Download the report, ratings or adjudications",
            files=exports.FILES, query=inputs.Exporting),
        "POST agreement/": Operation(
            "reportOnFiles", "Get the statistics of ratings files", figures.FileReport,
            body=managing.RatingsFileSerializer, example={"file": ["ratings.csv"]}, note="Nothing is stored."),
    },
    "Checklists and checkers": {
        "POST quick-check/": Operation(
            "checkAbstract", "Check one abstract with the local checker", consort.CheckedAbstract,
            body=consort_api.QuickCheckSerializer, example={"text": "Tea: a randomised trial\nMethods: We enrolled…"},
            note="Nothing is stored.", refusals={503: "PubMed could not be reached."}),
        "GET checklists/": Operation("listChecklists", "List the checklists", page(consort.ListedChecklist)),
        "POST checklists/": Operation(
            "createChecklist", "Add a checklist", Checklist, 201, body=Checklist, example=_CHECKLIST,
            note="To copy one, send it under another name. `Location` has the new address."),
        "GET checklists/{key}/": Operation("getChecklist", "Get a checklist", Checklist, query=consort.ChecklistChoice),
        "PUT checklists/{key}/": Operation(
            "saveChecklist", "Save a checklist's next version", Checklist, body=Checklist, example=_CHECKLIST,
            note="`version` is the one that you edited. Its name stays.",
            refusals={403: "It is built in.", 409: "That version is no longer the newest. Nothing was saved."}),
        "DELETE checklists/{key}/": Operation(
            "removeChecklist", "Remove a checklist", None, 204,
            note="Audits keep their own copy.", refusals={403: "Only its creator or an administrator may."}),
        "POST studies/{study_id}/add-checker/": Operation(
            "addChecker", "Queue a model's or a learnt checker's run on an audit", shapes.Run, 201,
            body=consort_api.CheckerSerializer, example={"model": "Qwen/Qwen3-4B", "strategy": "zero-shot"}),
        "POST studies/{study_id}/learn/": Operation(
            "learn", "Have the local checker learn from an audit's labels", consort.Learning,
            body=consort_api.LearnSerializer, example={"labels": "corpus"}),
        "GET studies/{study_id}/learnt/": Operation(
            "listLearnt", "List the checkers learnt from an audit", page(consort.LearntChecker)),
    },
    "Audit results": {
        "GET studies/{study_id}/results/": Operation(
            "getAuditResults", "Get an audit's adherence, scores and agreement", audit_results.AuditResults,
            query=audit_results.AnswerSource),
        "GET studies/{study_id}/results/abstracts/": Operation(
            "listAuditAnswers", "List each abstract's answers", page(audit_results.MatrixRow),
            query=audit_results.MatrixChoice),
        "GET studies/{study_id}/results/abstracts/{document_id}/": Operation(
            "getAbstractAnswers", "Get everyone's answers on one abstract", audit_results.AbstractAnswers),
        "GET studies/{study_id}/results/checkers/": Operation(
            "evaluateCheckers", "Score an audit's checkers", audit_results.ScoredCheckers,
            query=audit_results.CheckerTruth),
        "POST studies/{study_id}/results/checkers/{checker_id}/error-analysis/": Operation(
            "createErrorAnalysis", "Create the studies that grade a checker's explanations",
            audit_results.ErrorAnalyses, 201, body=AnalysisSerializer, example={"seed": 0}),
        "GET studies/{study_id}/results/export/{name}": Operation(
            "exportAudit", "Download an audit's report, matrix, answers or labels",
            files=audit_report.FILES, query=audit_results.AuditFileChoice),
    },
    "Reference": {
        "GET schema/": Operation("getSchema", "Get the OpenAPI document", dict),
        "GET openapi.json": Operation("getSchemaFile", "The same, under its usual name", dict),
    },
}
# fmt: on
OPERATIONS = {route: (group, operation) for group, own in GROUPS.items() for route, operation in own.items()}
