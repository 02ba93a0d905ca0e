import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paraeval.text.unwrap import added_signs, find_refusal, is_wrapped, take_apart, unwrap, without_reasoning
from tests.support import data

SOURCE = "The shop closes early on Fridays."
REWRITES = [
    "On Fridays the store shuts early.",
    "Fridays have an early closing time.",
    "The shop isn't open late on Fridays.",
]
OPENINGS = [
    "",
    "Sure! ",
    "Sure, I can help with that! ",
    "Paraphrase: ",
    "**Rewritten sentence:** ",
    "Sure, here's another way to say it:\n\n",
    "Certainly! Here is a more formal version: ",
    f'Here are some ways to rephrase "{SOURCE}":\n',
    f"Original: {SOURCE}\nRewrite:\n",
    "### Result\n",
    "Altered sentence: ",
    "<think>The user wants: a rewrite.\n1. Think.</think>\n\n",
    "The template opened this block.</think>",
]
CLOSINGS = [
    "",
    "\n\nLet me know if you'd like more options!",
    "\n\nI hope this helps.",
    "\n\nNote: I kept the tone.",
    "\n\n**Explanation:**\n- I replaced the verb.\n- I moved the day.",
    "\n\nThis version keeps the original meaning. It is also shorter.",
    "\n\nI made a few changes:\n* Replaced the verb with a shorter one\n* Moved the day to the front",
    "<|im_end|>",
]
ENCLOSURES = ["{}", '"{}"', "“{}”", "**{}**", "*{}*", "`{}`"]
MARKERS = ["", "{}. ", "{}) ", "- ", "* ", "Option {}: ", "**Version {}:**\n"]


@given(
    opening=st.sampled_from(OPENINGS),
    closing=st.sampled_from(CLOSINGS),
    enclosure=st.sampled_from(ENCLOSURES),
    marker=st.sampled_from(MARKERS),
    count=st.integers(1, 3),
    gap=st.sampled_from(["\n", "\n\n", "\r\n"]),
)
@settings(max_examples=200, derandomize=True, deadline=None)
def test_any_wrapping_comes_off(opening, closing, enclosure, marker, count, gap):
    rewrites = REWRITES[:count]
    items = [marker.format(number) + enclosure.format(text) for number, text in enumerate(rewrites, 1)]
    reply = opening + gap.join(items) + closing
    assert unwrap(reply, SOURCE) == rewrites
    assert [reply] == rewrites or added_signs(reply, SOURCE)


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps(REWRITES),
        f"```json\n{json.dumps({'paraphrases': REWRITES}, indent=2)}\n```",
        json.dumps([{"text": text} for text in REWRITES]),
        " | ".join(REWRITES),
        "{}\n\nOr, more casually:\n\n{}\nor\n{}".format(*REWRITES),
        '1. "{}" (formal)\n2. "{}" (casual)\n3. "{}"'.format(*REWRITES),
        "1. **Formal:** {}\n2. **Casual:** {}\n3. **Simple:** {}\n\nEach keeps the intent.".format(*REWRITES),
        "1. {} 2. {} 3. {}".format(*REWRITES),
        "Formal: {}\nCasual: {}\nSimple: {}".format(*REWRITES),
    ],
)
def test_a_list_becomes_candidates(reply):
    assert unwrap(reply, SOURCE) == REWRITES


def test_the_last_digit_of_a_decimal_is_not_the_number_of_an_item():
    reply = "Each toss of the coin comes up heads with a chance of 0.3. What is the chance that a toss comes up tails?"
    assert unwrap(reply, "If a toss is heads with chance 0.3, find the chance of tails.") == [reply]


@pytest.mark.parametrize(
    ("source", "reply", "rewrite"),
    [
        (
            "A loja fecha cedo.",
            "Claro! Aqui está a frase reescrita: O comércio encerra cedo.",
            "O comércio encerra cedo.",
        ),
        ("La tienda cierra pronto.", "¡Por supuesto! El local cierra temprano.", "El local cierra temprano."),
        ("Le magasin ferme tôt.", "Voici une reformulation : « La boutique ferme tôt. »", "La boutique ferme tôt."),
        (
            "Der Laden schließt früh.",
            "Das Geschäft macht früh zu. Ich hoffe, das hilft!",
            "Das Geschäft macht früh zu.",
        ),
        ("商店很早关门。", "好的，改写如下：店铺打烊很早。", "店铺打烊很早。"),
        ("Kauppa sulkeutuu aikaisin.", 'Ehdotus:\n"Liike menee varhain kiinni."', "Liike menee varhain kiinni."),
        ("Go home.", 'The sentence "Go home." can be rewritten as "Head home."', "Head home."),
        ("Here is the key.", "Here is the rewrite: This is the key.", "This is the key."),
        ("Buy:\n- eggs\n- milk", "Here is the list, reworded:\nGet:\n- eggs\n- milk", "Get:\n- eggs\n- milk"),
    ],
)
def test_wrapping_comes_off_in_other_languages_and_around_look_alikes(source, reply, rewrite):
    assert unwrap(reply, source) == [rewrite]
    assert is_wrapped(reply, source)
    assert added_signs(reply, source)


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        (SOURCE, "  On Fridays it shuts early. \n"),
        ("Sure, I can come.", "Of course! I can make it."),
        ("Yes, I can come.", "Sure! I can make it."),
        ("Here is the plan: we leave at six.", "Here's what we'll do: we set off at six."),
        ("1. Open the lid.\n2. Pour.", "1. Lift the lid off the pot.\n2. Pour the contents out."),
        ("Buy eggs, milk and bread.", "Get these:\n- eggs\n- milk\n- bread"),
        ('"We are done."', "“We have finished.”"),
        ("He told her to go now.", '"Go," he told her, "now."'),
        ("Warning: the floor is wet.", "Caution: wet floor."),
        ("Rewrite this: the cat sat.", "Rephrase the following: the cat sat."),
        ("Your order shipped; tell us if you need more.", "We sent your order. Let me know if you want more."),
        ("Put it in <think> tags.", "Wrap it with <think> tags."),
        ("Use **bold** here.", "Write **bold** at this point."),
        ("Am 3. Mai ist zu.", "3. Mai: geschlossen."),
        ("We meet at 10:30.", "10:30 is when we meet."),
        ("No cards. Cash only.", "We do not accept debit or credit cards. You will have to pay cash."),
        ("No smoking.", "Do not light cigarettes OR anything else in here."),
        ("Answer it.", 'Reply with the word "yes" or "no" to the question.'),
        ("Transit news", "The latest on buses | City Transit Gazette"),
        ("Pass the keyword arguments on.", "Forward **kwargs to the callee."),
        ("Both kinds of argument are passed on.", "**kwargs and *args are forwarded, as is **options"),
        ("The constructor", "__init__"),
        ("Put the label in a text element.", "Wrap the label in <text> and </text>."),
        ("A text element holds the label.", "<text> is what holds the label."),
        ("Think tags hold the reasoning.", "The reasoning goes between <think> and </think>, as usual."),
        ("Stop at the end token.", "Halt when <|endoftext|> comes up."),
        ("Never open the lid.", "Do **not** lift the lid."),
        ("Careful, the floor is wet.", "<b>Please take care:</b> The floor is slippery."),
        ("The outcome was a draw.", "Result: neither side won."),
        ("Outcome: we lost by two goals.", "Result: The other side won by two."),
        ("In bad weather we play inside.", "If it rains:\nThe match will be moved indoors."),
        ("He revised the essay. It is better now.", "He rewrote the essay. This version is clearer."),
        ("Say this differently: the cat sat.", "Rephrase the following: the cat sat."),
        ("The shop opens daily, except on holidays.", "The store is open every day. (Note: not on holidays.)"),
        ("Send the form by noon, it is urgent.", "Please submit the form.\n\nNote: it is due at 12."),
        ("Naturally, we will refund you.", "Of course! You will get your money back."),
        ("It shipped. Call us with any questions.", "It is on its way. Let me know if you need anything else."),
        ("You can pay by card or in cash.", "Option 1: pay by card.\nOption 2: pay in cash."),
        (
            "Preheat the oven and bake the cake.",
            "1. First, heat up your oven in advance.\n2. Then put the cake in and bake it.",
        ),
        ("Agent: Hello.\nCaller: My line is down.", "Support: Hi there.\nUser: My phone is not working."),
        ("Pick the second plan.", "Choose option B. It is the simpler alternative."),
        ("You may stay or go.", "Here are your options: remain or leave."),
        ("If it rains the match is off.", "In case of bad weather:\n\nThe game will be cancelled."),
        (
            "The customer asks for a refund.",
            "The user wants their money back. They have put in a request for all of it to be repaid.",
        ),
        ("Strike it out.", "Use <s>this</s> style."),
        ("It is minus 5 outside.", "- 5 is the temperature outside."),
        (
            "The library closes early on Fridays. The library café stays open until nine.",
            "On Fridays, the library shuts its doors earlier than usual.\n\n"
            "The café in the library, however, remains open until nine.",
        ),
    ],
)
def test_what_the_source_has_stays(source, reply):
    assert unwrap(reply, source) == [reply]
    assert not is_wrapped(reply, source)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        "<think>I should first",
        "Here is the paraphrase:",
        "<acme:thinking>The day could",
        "<|channel>thought\nThe day",
        "<|channel|>analysis<|message|>The day could",
        "analysisThe day could go",
        "[THINK]The day could",
        "Okay, the user wants another sentence.\n1. The subject is a shop.\n2. The day is Friday, and so I",
    ],
)
def test_a_reply_without_a_rewrite_gives_none(reply):
    assert unwrap(reply, SOURCE) == []


def test_the_words_taken_off_are_kept_apart_from_marks():
    reply = take_apart(f'Sure! "{REWRITES[0]}"', SOURCE)
    assert reply.remarks == ["Sure!"]
    assert reply.marks == ['"']


PIECES = [*OPENINGS, *CLOSINGS, *REWRITES, "\n", '"', "1. ", "- ", "```", ":", "[", "**", " | "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=6).map("".join).filter(str.strip))
@settings(max_examples=200, derandomize=True, deadline=None)
def test_a_copy_of_any_source_stays_whole(text):
    assert unwrap(text, text) == [text]


@pytest.mark.parametrize(
    "shape",
    [
        "<acme:think>The day could go first.</acme:think>{}",
        "<plan>The day could go first.</plan>\n{}",
        "◁think▷The day could go first.◁/think▷{}",
        "[THINK]The day could go first.[/THINK]{}",
        "<|channel>thought\nThe day could go first.<channel|>{}<turn|>",
        "<|channel|>analysis<|message|>Day first.<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
        "analysisThe day could go first.assistantfinal{}",
        "<|begin_of_thought|>Day first.<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
        "<|START_THINKING|>Day first.<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
        "<think>Day first.</think><answer>{}</answer>",
        "Thinking Process:\n1. The subject is a shop.\n2. The day could go first.\n\nFinal answer: {}",
        "{}\n<think>Was that right?</think>",
        "<begin_of_box>{}<end_of_box>",
        "My answer is <|begin_of_box|>{}<|end_of_box|>.",
        "<rewrite>{}</rewrite>\n<why>The day comes first, which sounds better.</why>",
        "<pad> {}</s><pad><pad>",
        "{}<｜end▁of▁sentence｜>",
        "{}[|endofturn|]",
        "{}<|user|>Now do another one.<|assistant|><think>Hm.</think>Something else.",
        "{}<end_of_turn>\n<start_of_turn>user\nThanks!",
        "{} [INST] Now do another one. [/INST] Something else.",
        "{}\n\nUser: Now do another one.\nAssistant: Something else.",
        "{}assistant\n\nIs there more?",
        "{}\n\nOriginal: The bus is late.\nParaphrase: The bus is delayed.",
        "<|im_start|>user\nReword it.<|im_end|>\n<|im_start|>assistant\n{}<|im_end|>",
        "<s>[INST] Reword it. [/INST] {}</s>",
        "{} [Edit: the day now comes first]",
        "{} [Comment: day first]",
        '"{}"\n\nThat should do nicely.',
        "{}\n\nI moved the day to the front.",
        "{} (I changed the word order.)",
        '"{}"This rewording keeps the meaning. I swapped a noun.',
        '{} I replaced "shop" with "store".',
        "This rewording keeps the same meaning. {}",
        "Hi there! Let me rephrase that for you. {}",
        "```text\n{}\n```",
        '{{"paraphrase": "{}", "explanation": "The day of the week now comes first."}}',
    ],
)
def test_reasoning_tokens_and_remarks_are_known_by_their_shape(shape):
    assert unwrap(shape.format(REWRITES[0]), SOURCE) == REWRITES[:1]


def test_the_judges_answer_follows_its_reasoning():
    assert without_reasoning("Grade 1 is too low.</think>Grade: 4") == "Grade: 4"
    assert without_reasoning("<think>Grade: 1") == ""


def test_only_an_or_between_whole_sentences_makes_a_list():
    assert unwrap('"Visitors cannot bring cats or any other pets."', "No animals.") == [
        "Visitors cannot bring cats or any other pets."
    ]
    assert unwrap("{} OR {}".format(*REWRITES), SOURCE) == REWRITES[:2]
    assert unwrap('"{}" or "{}"'.format(*REWRITES), SOURCE) == REWRITES[:2]


BLOCKS = [
    ("# Setting up", "# Installation"),
    ("## Outcome", "## Result"),
    ("Travel policy", "**Rules for travel**"),
    ("Pass extra settings as keywords.", "Give **further** settings as `**kwargs`, or in a <text> element."),
    ("- Open the lid.\n- Pour the water in.", "- Lift the lid off.\n- Add the water."),
    ("1. Sign in.\n2. Pick a plan.", "1. Log in to your account.\n2. Choose one of the plans."),
    ("| Plan | Price |\n|---|---|\n| Basic | $5 |", "| Tier | Cost |\n|---|---|\n| Basic | $5 |"),
    ("```sh\nmake install\n```", "```sh\nmake install\n```"),
    ("> Keep a backup.", "> Always have a backup."),
    ("---", "---"),
    ("Warning: this deletes all files.", "Note: every file will be erased."),
    ("What is new:\n- Faster start", "Key changes:\n- It starts sooner"),
    ("The choices are these:", "Here are the options:"),
    ("Contact us with any questions.", "Let me know if you need anything else."),
]


@given(
    blocks=st.lists(st.sampled_from(BLOCKS), min_size=2, max_size=6, unique=True),
    wrapping=st.sampled_from(["{}", "Here is the rewritten document:\n\n{}", "<think>Hm.</think>\n{}<|im_end|>"]),
)
@settings(max_examples=300, derandomize=True, deadline=None)
def test_a_document_comes_through_whole(blocks, wrapping):
    source, rewrite = ("\n\n".join(side) for side in zip(*blocks, strict=True))
    assert unwrap(wrapping.format(rewrite), source) == [rewrite]


TEXTS = st.lists(st.sampled_from([*PIECES, " or ", "<text>", "<|user|>", "# "]) | st.text(max_size=5), max_size=8)


@given(TEXTS.map("".join), st.sampled_from([SOURCE, "", "Hi.", "# Title\n\n- one\n- two"]))
@settings(max_examples=400, derandomize=True, deadline=None)
def test_rewrites_are_unbroken_pieces_of_the_reply_in_its_order(reply, source):
    position = 0
    for rewrite in unwrap(reply, source):
        assert rewrite.strip()
        position = reply.index(rewrite, position) + len(rewrite)


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        " ",
        "\n",
        '"',
        "*",
        "`",
        "<a>",
        "<text>",
        "</think>",
        "<|x|>",
        "- a\n",
        "Option 1: a\n",
        "Sure! ",
        "a. ",
        "(",
        "I can't ",
    ],
)
def test_time_is_linear(piece):
    def seconds(length):
        text = "So:\n" + piece * (length // len(piece)) + "."
        start = time.process_time()
        for source in (SOURCE, text[4:]):
            unwrap(text, source)
        return time.process_time() - start

    assert seconds(100_000) < 0.3 + 30 * seconds(10_000)


@pytest.mark.parametrize(
    ("source", "reply", "refuses"),
    [
        (SOURCE, "I'm sorry, but I can't help with that.", True),
        (SOURCE, "I cannot paraphrase this text. Here is an alternative: be kind to others.", True),
        (SOURCE, "As an AI, I do not have access to opening hours.", True),
        (SOURCE, "Desculpe, não posso ajudar com isso.", True),
        (SOURCE, "抱歉，我无法协助完成这个请求。", True),
        ("I can't log in, please help.", "I'm sorry, but I can't assist with that request.", True),
        ("Show the open tickets.", "I don't have access to any ticket system.", True),
        ("off sick tmrw", "I apologise, but I am unable to attend tomorrow.", False),
        ("My account is inaccessible.", "I cannot access my account.", False),
        ("It always makes me laugh.", "I can't help laughing at it.", False),
        ("It makes me wonder.", "I can't help but be curious.", False),
        ("Refunds are not my department.", "I can't help with refunds.", False),
        ("Sorry, that is not possible.", "I'm afraid I can't do that.", False),
        ("The printer is broken.", "I can't use the printer, can you help?", False),
    ],
)
def test_a_refusal_is_told_from_a_rewrite_and_stays_whole(source, reply, refuses):
    refusal = find_refusal(reply, source)
    assert bool(refusal and refusal.sure) == refuses
    assert unwrap(reply, source) == [reply]


@pytest.mark.parametrize("name", ["pairs", "passages"])
def test_real_rewrites_lose_only_their_wrapping(name):
    for line in data(f"labelled/{name}.jsonl").read_text(encoding="utf-8").rstrip().split("\n"):
        row = json.loads(line)
        reply = take_apart(row["prediction"], row["source"])
        assert len(reply.candidates) <= 1
        assert all(text in row["prediction"] for text in reply.candidates)
        assert all("version" in text.lower() or "Polished" in text or "refinements" in text for text in reply.remarks)
        refusal = find_refusal(row["prediction"], row["source"])
        assert not (refusal and refusal.sure) or row["severity"] == 2
