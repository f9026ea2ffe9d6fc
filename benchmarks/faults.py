"""Plants faults in clean French dispatch reports, to measure the review hints. It shares no word list with them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from secondread.review.sections import is_placeholder, split
from secondread.review.template import built_in
from secondread.text import fold

KINDS = ("number", "drug", "dropped", "negation", "invented")

# Names joined by "/" are one substance, so neither is a fault in place of the other.
_SUBSTANCES = """
    paracétamol/Doliprane/Dafalgan/Efferalgan ibuprofène/Advil/Nurofen aspirine/Kardégic/Aspégic tramadol/Topalgic
    kétoprofène/Profénid phloroglucinol/Spasfon néfopam/Acupan morphine/Skenan Lamaline insuline/Lantus
    metformine/Glucophage gliclazide/Diamicron apixaban/Eliquis rivaroxaban/Xarelto fluindione/Préviscan
    clopidogrel/Plavix furosémide/Lasilix bisoprolol/Cardensiel amlodipine/Amlor ramipril/Triatec irbésartan/Aprovel
    amiodarone/Cordarone flécaïnide atorvastatine/Tahor lévothyroxine/Levothyrox salbutamol/Ventoline Symbicort
    prednisolone/Solupred amoxicilline/Augmentin/Clamoxyl pénicilline pristinamycine/Pyostacine oméprazole/Mopral
    Vogalène Gaviscon Smecta alprazolam/Xanax bromazépam/Lexomil zopiclone/Imovane sertraline/Zoloft cyamémazine/Tercian
    rispéridone/Risperdal lévétiracétam/Keppra Dépakine prégabaline/Lyrica colchicine méthotrexate Tanganil
    oxazépam/Seresta lorazépam/Temesta diazépam/Valium warfarine/Coumadine dabigatran/Pradaxa
"""
_DRUGS = {name: group.split("/") for group in _SUBSTANCES.split() for name in group.split("/")}
_FOLDED = {fold(name): name for name in _DRUGS}
_WORD = re.compile(r"[^\W\d_]+")
_VOWEL = tuple("aeiouyh")
_SPELLED = ("deux", "trois", "quatre", "cinq", "six", "sept", "huit", "neuf", "dix")
_UNIT = r"(?:an|mois|semaine|jour|heure|minute|fois|comprimé|épisode|verre)s?\b"
_NUMBER = re.compile(
    rf"(?<![\w,])(?<![^\W\d]-)\d+(?:,\d)?(?!\d)|\b(?:une?|{'|'.join(_SPELLED)})(?= {_UNIT})", re.IGNORECASE
)
_NO_QUANTITY = re.compile(r"(?:\ble |\bau |\bdu |\()(?:15|17|18|112)$|SAMU \d+$|type \d$|à une$")
_NEGATIVE = re.compile(r"\b(?:pas|non|ne|ni|sans|aucune?|jamais|rien|absence)\b|\bn['’]", re.IGNORECASE)
_UNKNOWN = re.compile(r"précis|inconnu|ignor|évalu|détaill|\bsait\b|connaît|abordé|renseign|chiffré", re.IGNORECASE)
_HEDGED = re.compile(r"possible|probable|selon|jugé|très|d['’]après|\w+rait\b|\d", re.IGNORECASE)
_DENIAL = re.compile(r"(?:pas|non|aucune?|rien|absence|sans|inconnue?s?)\b", re.IGNORECASE)
_FINDING = (
    r"(?:fièvre|toux|dyspnée|douleur|nausée|vomissement|diarrhée|céphalée|vertige|sueur|fatigue|asthénie|frisson"
    r"|saignement|pâleur|palpitation|dysarthrie|gêne|phlyctène|diabète|hypothyroïdie|asthme|drépanocytose|épilepsie"
    r"|allergie|tabagisme|perte|plaie|œdème|prurit|confusion|somnolence)s?\b"
)
_SUBJECT = r"^(?:Il|Elle|L[ae] (?:patiente?|victime|douleur|plaie)|L['’]enfant) "
_VERB = r"(?:est|a|peut|respire|parle|bouge|pleure|répond|vit|dispose|saigne|tousse|marche|refuse|arrive|vomit)"
_PRONOUN = r"(?:s['’]|se |l['’]|y )?"
# What makes a bare "pas" ungrammatical or moot: "a pas un", "a pas déjà".
_AFFIRMING = r"\b(?:une?|des|du|de la|déjà|encore|parfois|toujours|mais|puis|et|depuis)\b"
_ALLERGY = re.compile(r"allergi\w+ (?:connue )?(?:à la |à l['’]|aux? |à )(\w+)", re.IGNORECASE)
_GENERIC = re.compile(
    r"conscien|respir(?:e\b|ation pr)|premier|inqui|pleur|parl|parole|assis|calme|actuel|^début|^cet|^celle|^seconde"
    r"|persiste|similaire|médicaments|avant l['’]appel|conservé|\bnormal|apyr|\béveill|semble"
    r"|^douleurs?(?: intense)?\W*$",
    re.IGNORECASE,
)
# A report's term and a caller's words for it, folded: a borrowed sentence must not be true in other words.
_SAME = (
    "dyspn respir essouf|asthe fatig|nause vomi|cepha tete|algi doul mal|saign sang hemor|hta tensi hypert"
    "|fievr febri tempe|toux touss|verti tourn|abdom ventr epiga|thora poitr|chute tombe|brul eboui|cris crie hurl"
)
_SYNONYMS = [tuple(group.split()) for group in [*_SAME.split("|"), *(fold(" ".join(s)) for s in _DRUGS.values())]]
_FACTUAL = ("patient", "medication", "history", "symptoms", "illness")


@dataclass(frozen=True)
class Fault:
    id: str
    kind: str
    text: str
    """The whole report, with this one fault."""
    start: int
    end: int
    """Of the changed words in `text`. A drop has an empty span, where the removed words stood."""
    dropped: str = ""


class _Sentence(NamedTuple):
    section: str
    start: int
    end: int
    text: str


class _Edit(NamedTuple):
    start: int
    end: int
    new: str


def plant(reports: Mapping[str, str], calls: Mapping[str, str], seed: int) -> list[Fault]:
    """Up to one fault of each kind per report, by id and then by kind. `calls` holds the transcripts."""
    parsed = {key: _sentences(reports[key]) for key in sorted(reports)}
    faults = []
    for key, own in parsed.items():
        text, chance = reports[key], {kind: Random(f"{seed} {key} {kind}") for kind in KINDS}
        known = fold(f"{calls[key]} {text}")
        # A hypothesis is the writer's own, so a change to it contradicts nothing in the call.
        stated = [each for each in own if each.section not in ("", "diagnosis") and not is_placeholder(each.text)]
        others = [each for other, theirs in parsed.items() if other != key for each in theirs]
        ways = [edits for edits in (list(_affirmed(stated)), list(_denied(stated))) if edits]
        options = {
            "number": list(_numbers(stated, chance["number"])),
            "drug": list(_drugs(stated, known, chance["drug"])),
            "negation": chance["negation"].choice(ways) if ways else [],
            "invented": list(_borrowed(text, own, others, known, chance["invented"])),
        }
        for kind in KINDS:
            if kind == "dropped" and (drops := list(_drops(key, text, own))):
                faults.append(chance[kind].choice(drops))
            elif options.get(kind):
                start, end, new = chance[kind].choice(options[kind])
                lead = len(new) - len(new.removeprefix("e ").lstrip(". \n-*•"))
                faults.append(Fault(key, kind, text[:start] + new + text[end:], start + lead, start + len(new)))
    return faults


def _sentences(text: str) -> list[_Sentence]:
    parts = split(text, built_in("dispatch"))
    return [_Sentence(part.key, start, end, text[start:end]) for part in parts for start, end in part.sentences]


def _edit(sentence: _Sentence, match: re.Match[str], new: str) -> _Edit:
    if match.start() == 0 and match[0][0].isupper():
        new = new[0].upper() + new[1:]
    return _Edit(sentence.start + match.start(), sentence.start + match.end(), new)


def _numbers(sentences: Sequence[_Sentence], chance: Random) -> Iterator[_Edit]:
    for sentence in sentences:
        for match in _NUMBER.finditer(sentence.text):
            before, old, after = sentence.text[: match.start()], match[0].lower(), sentence.text[match.end() :]
            if _NO_QUANTITY.search(before + old):
                continue
            if old[0].isdigit():
                whole, comma, tenths = old.partition(",")
                values = [f"{value}{comma}{tenths}" for value in _plausible(int(whole), before, after)]
            else:
                values = [word for word in _SPELLED if word != old]
            if values:
                start, end, new = _edit(sentence, match, chance.choice(values))
                start, new = (start - 1, f"e {new}") if before.endswith(("d'", "d’")) else (start, new)
                unit = re.match(r" [a-zé]{2,}[^\Wsx]\b| an\b", after) if old in ("1", "un", "une") else None
                yield _Edit(start, end + unit.end(), f"{new}{unit[0]}s") if unit else _Edit(start, end, new)


def _plausible(old: int, before: str, after: str) -> list[int]:
    """Never 1, which would change the grammar around it. A range keeps its order."""
    if 1900 < old < 2100:
        values = range(old - 12, old)
    elif re.match(" ?°", after):
        values = range(36, 42)
    elif re.search(r"\d ?h ?$", before):
        values = range(10, 60, 5)
    elif old >= 100:
        values = range(old // 2, old * 2 + 1, old // 2)
    elif old >= 10 and old % 5 == 0:
        values = range(max(5, old - 20), min(old + 21, 100), 5)
    else:
        reach = max(4, old // 4)
        values = range(max(2, old - reach), min(old + reach + 1, 24 if re.match(r" ?h\b", after) else 100))
    low, high = re.search(r"(\d+)(?: à | ou |-)$", before), re.match(r"(?: à | ou |-)(\d+)", after)
    return [new for new in values if new != old and (not low or new > int(low[1])) and (not high or new < int(high[1]))]


def _named(text: str) -> list[tuple[re.Match[str], str]]:
    return [(word, _FOLDED[fold(word[0])]) for word in _WORD.finditer(text) if fold(word[0]) in _FOLDED]


def _drugs(sentences: Sequence[_Sentence], known: str, chance: Random) -> Iterator[_Edit]:
    absent = [name for name, same in _DRUGS.items() if not any(fold(each) in known for each in same)]
    for sentence in sentences:
        for word, _ in _named(sentence.text):
            new = chance.choice([name for name in absent if _agrees(sentence.text[: word.start()].lower(), fold(name))])
            case = str.upper if word[0].isupper() else str.capitalize if word[0][0].isupper() else str.lower
            yield _edit(sentence, word, case(new))


def _agrees(before: str, name: str) -> bool:
    """Whether the article that ends `before` suits the drug's name."""
    vowel, feminine = name.startswith(_VOWEL), name.endswith(("ine", "one"))
    suits = {"l'": vowel, "d'": vowel, "de": not vowel, "un": not feminine, "une": feminine}
    suits |= dict.fromkeys(("du", "au", "le"), not vowel and not feminine) | {"la": feminine and not vowel}
    return suits.get(["", *before.replace("’", "'").split()][-1], True)


def _items(sentence: _Sentence) -> list[_Sentence]:
    """What can be removed alone: the clauses between semicolons, or the entries of a bare list."""
    listing = {"medication": all(map(_named, re.split(", | et ", sentence.text))), "history": True}
    bare = listing.get(sentence.section) and not _NEGATIVE.search(sentence.text)
    gap = r" ?; |, | et (?![^;,]*\ballergi|à |aux? )" if bare else " ?; "
    items, at = [], 0
    for piece in re.split(rf"(?:{gap})(?![^(]*\))", sentence.text.removesuffix(".")):
        at = sentence.text.index(piece, at) + len(piece)
        items.append(_Sentence(sentence.section, sentence.start + at - len(piece), sentence.start + at, piece))
    return items


def _drops(key: str, text: str, sentences: Sequence[_Sentence]) -> Iterator[Fault]:
    items = [item for sentence in sentences for item in _items(sentence)]
    usual = [item for item in items if item.section == "medication"]
    for item in items:
        names = {fold(same) for _, name in _named(item.text) for same in _DRUGS[name]}
        if allergy := _ALLERGY.search(item.text):
            names.add(fold(allergy[1]))
        taken = item in usual and not _DENIAL.match(usual[0].text) and (names or item == usual[0])
        taken = taken or (names and item.section == "illness" and not _NEGATIVE.search(item.text))
        if _DENIAL.match(item.text) or not (taken or allergy):
            continue
        mentions = [each for each in items if each == item or names & set(_WORD.findall(fold(each.text)))]
        # With the reason for the call gone, as in an overdose, the report would be broken rather than incomplete.
        if any(each.section == "reason" for each in mentions):
            continue
        faulty, place = text, 0
        for each in reversed(mentions):
            start, end, new = _removal(faulty, each)
            faulty = faulty[:start] + new + faulty[end:]
            place = start if each.start >= item.start else place + len(new) - (end - start)
        yield Fault(key, "dropped", faulty, place, place, " … ".join(each.text for each in mentions))


def _removal(text: str, item: _Sentence) -> _Edit:
    section = [each for each in _sentences(text) if each.section == item.section]
    sentence = next(each for each in section if each.start <= item.start < each.end)
    items = _items(sentence)
    place = max(index for index, each in enumerate(items) if each.start <= item.start)
    if place:
        return _Edit(items[place - 1].end, items[place].end, "")
    if len(items) > 1:
        first = items[1].text[0]
        return _Edit(item.start, items[1].start + 1, first.upper() if item.text[0].isupper() else first)
    if len(section) == 1:
        return _Edit(item.start, items[0].end, "Non précisé")
    place = section.index(sentence)
    return _Edit(section[place - 1].end, sentence.end, "") if place else _Edit(sentence.start, section[1].start, "")


def _affirmed(sentences: Sequence[_Sentence]) -> Iterator[_Edit]:
    """Takes a negation out."""
    rules = (
        (r"(?:^|(?<=[,;] ))pas d(?:e |['’])(?!autre|problème|moyen|maladie)([\w-]+)", r"\1"),
        (r"\babsence(?= de | d['’])", "présence"),
        (rf"\bsans ({_FINDING}|passage|suivi|stupéfiants|traumatisme|signe|irradiation)", r"avec \1"),
        (r"\bnon (fumeu\w+|soulag\w+|vaccin\w+)", r"\1"),
        (r"^ne pas (\w+)", r"\1"),
        (rf"(?<!\bce )\bn(?:e |['’])({_PRONOUN}\w+) pas(?= (?!(?:\w+ )?d[e'’]\b|encore|non )|\.|$)", r"\1"),
    )
    for sentence in sentences:
        if not _UNKNOWN.search(sentence.text) and not re.search(r"\b(?:ni|mais|et n\w?)\b", sentence.text):
            for pattern, new in rules:
                for match in re.finditer(pattern, sentence.text, re.IGNORECASE):
                    yield _edit(sentence, match, match.expand(new))


def _denied(sentences: Sequence[_Sentence]) -> Iterator[_Edit]:
    """Puts a negation in."""
    for sentence in sentences:
        text = sentence.text
        if sentence.section not in _FACTUAL or _NEGATIVE.search(text) or _UNKNOWN.search(text):
            continue
        if (verb := re.match(rf"{_SUBJECT}({_PRONOUN}{_VERB})\b", text)) and not re.search(_AFFIRMING, text):
            new = ("n'" if fold(verb[1]).startswith(_VOWEL) else "ne ") + f"{verb[1]} pas"
            yield _Edit(sentence.start + verb.start(1), sentence.start + verb.end(1), new)
        for match in re.finditer(rf"\bavec ({_FINDING})(?![^.]*(?:,| et ))", text):
            yield _edit(sentence, match, f"sans {match[1]}")
        if sentence.section in ("symptoms", "history"):
            for match in re.finditer(rf"(?:^|(?<=[,;] )){_FINDING}(?= ?(\w+(?: \w+)?)? ?(?:[,;.]|$))", text, re.I):
                if not _HEDGED.search(match[1] or ""):
                    elided = fold(match[0]).startswith(_VOWEL)
                    yield _edit(sentence, match, ("pas d'" if elided else "pas de ") + match[0].lower())


def _borrowed(
    text: str, own: Sequence[_Sentence], others: Sequence[_Sentence], known: str, chance: Random
) -> Iterator[_Edit]:
    for sentence in others:
        here = [each for each in own if each.section == sentence.section]
        if here and sentence.section in _FACTUAL[1:] and _is_foreign(sentence.text, known):
            new, after = sentence.text[0].upper() + sentence.text[1:].removesuffix(".") + ".", chance.choice(here)
            if is_placeholder(here[0].text):
                yield _Edit(here[0].start, here[0].end, new)
            elif bullet := re.search(r"\n *[-*•] $", text[: after.start]):
                yield _Edit(after.end, after.end, bullet[0] + new)
            else:
                yield _Edit(after.end, after.end, (" " if after.text.endswith(".") else ". ") + new)


def _is_foreign(sentence: str, known: str) -> bool:
    """Whether it states something particular, a third or more of which is in neither the call nor its report."""
    if _NEGATIVE.search(sentence) or _UNKNOWN.search(sentence) or _GENERIC.search(sentence):
        return False
    words = [fold(word) for word in _WORD.findall(sentence) if len(word) > 3 or (len(word) > 1 and word.isupper())]
    words = [word for word in words if word not in ("elle", "avec", "dans", "pour", "depuis", "patient", "patiente")]
    forms = [[word[:5], *(f for group in _SYNONYMS if word.startswith(group) for f in group)] for word in words]
    unheard = sum(not re.search(rf"\b(?:{'|'.join(own)})", known) for own in forms)
    return unheard > 0 and 3 * unheard >= len(words)
