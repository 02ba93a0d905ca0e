"""What chat models say around a rewrite, or in its place, in en, pt, es, fr, de and zh, in that order."""

from __future__ import annotations

import functools
import re

_LETTER = "a-zà-ÿ"


class Phrases:
    """Any of these patterns, in any case, and not as a part of a longer word in Latin letters."""

    def __init__(self, *patterns: str) -> None:
        self.alternatives = f"(?:{'|'.join(patterns)})"

    @functools.cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use, which is slow, and which plain sentences never need."""
        edge = f"(?:(?<![{_LETTER}])|(?![{_LETTER}]))"
        return re.compile(f"{edge}{self.alternatives}{edge}", re.IGNORECASE)

    def found(self, text: str) -> bool:
        return bool(self.pattern.search(text))

    def added(self, text: str, source: str) -> bool:
        """Whether `text` has one of the phrases, and `source` has none."""
        return self.found(text) and not self.found(source)

    def are_all_of(self, text: str) -> bool:
        """Whether the text has no other words. A number or one letter may be left, as in `Option B`."""
        rest, count = self.pattern.subn("", text)
        return count > 0 and sum(map(str.isalpha, rest)) <= 1


REWRITING = Phrases(
    r"paraphras\w+|rephras\w+|reword\w*|rewrit\w+|rewrote|restated?|phrasings?|wordings?|(?:original|same) meaning",
    r"ways? (?:to|of) (?:say|put|phras|express|ask|word)\w*|your (?:sentence|text)",
    r"par[aá]fras\w+|reescr\w+|reformul\w+|riscri\w+|(?:forma|maneira|manera)s? (?:\w+ )?de (?:dizer|decir|expres)\w*",
    r"r[ée][ée]cri\w+|autre formulation|(?:façons?|manières?) de (?:le )?(?:dire|formuler)",
    r"um(?:ge)?(?:formulier|schreib|schrieb)\w*|neu ?formulier\w+|formulierung\w*",
    "改写|重写|改述|转述|润色|表述|说法|表达方式|原意",
    r"перефраз\w+|言い換え",
)
"""Words for the job itself."""

WRITING = Phrases(
    REWRITING.alternatives,
    r"revis\w+|edit\w*|(?:re)?draft\w*|redo|writ\w+|wrote|word(?:s|ed)?|phras\w+|sentences?|texts?|differently",
    r"escr\w+|palavras?|palabras?|frases?|textos?|écri\w+|mots?|textes?|schr[ei]{2}b\w*|überarbeit\w+|写|修改|句",
)
"""What a faithful rewrite may turn into REWRITING."""

PRODUCT = Phrases(
    "versions?|options?|alternatives?|variants?|variations?|sentences?|suggestions?|translation|came up with",
    "my (?:take|attempt)",
    "vers(?:ão|ões|i[oó]n|iones)|op(?:ção|ções|ci[oó]n|ciones)|alternativas?|variantes?|frases?|oraci[oó]n|phrases?",
    "versionen|fassung|optionen|varianten|alternativen|satz|vorschl(?:ag|äge)",
    "版本|选项|方案|句子",
)
"""Words for what the job makes, which ordinary texts use too."""

THIS_ONE = Phrases(
    rf"(?:this|these|each|both|the new|es[st]as?|cette|diese[rs]?) (?:\w+ )?{PRODUCT.alternatives}",
    "this (?:keeps|preserves|retains|maintains|conveys)|这[个些]?(?:版本|句子)",
)
"""How a comment points to the rewrite."""

SEVERAL = Phrases(
    "paraphrases|rewrites|rewordings|(?:re)?phrasings|versions|options|alternatives|variants|variations|ways",
    "par[aá]frases|versões|versiones|opções|opciones|alternativas|variantes|formas|maneiras|maneras",
    "reformulations|façons|versionen|optionen|varianten|alternativen|umformulierungen|[几两三四五][种个]",
)
"""What announces a list of alternatives."""

HERE_IS = Phrases(
    "here(?: ?['’]s| is| are| you go| it is)|below (?:is|are)|how about|you could (?:say|try|write)",
    "aqui (?:está|estão|vai|vão)|seguem?|eis|aquí (?:está|están|tienes?|van?)|voici|voilà|hier (?:ist|sind|kommt)|ecco",
    "以下|如下|下面|这是",
)

ASSENT = Phrases(
    "sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|alright|got it",
    "no problem(?: at all)?|(?:great|good) question|I can help(?: you)? with that",
    "(?:I(?:['’]d| would) be |I['’]m )?(?:happy|glad) to(?: help)?(?: with that)?",
    "claro(?: que s[ií]m?)?|com certeza|certamente|certo|por supuesto|desde luego|con gusto",
    "bien sûr|avec plaisir|d['’]accord|certainement|natürlich|(?:sehr )?gerne?|(?:na |alles )?klar|selbstverständlich",
    "好的|当然(?:可以)?|没问题",
)

AGREEMENT = Phrases(
    ASSENT.alternatives,
    "yes|yeah|yea|yep|yup|fine|good|great|right|agreed?|indeed|definitely|understood|understand|perfect|no worries",
    "will do|naturally|obviously|surely|doubt|welcome|pleasure|gladly|all means|you bet|very well|noted|I see|totally",
    "sim|sí|vale|bem|bien|oui|ja|gut|好|是的|可以|行",
)
"""What a faithful rewrite may turn into ASSENT."""

_TEXT = f"(?:{PRODUCT.alternatives}|text[oe]?|paragraph|passage|question|query|utterance|prompt)"
_PARTICIPLE = r"(?:\w{3,20}(?:ed|ad[ao]s?|id[ao]s?|ée?s?|ter?))"
LABEL = Phrases(
    rf"{_PARTICIPLE} {_TEXT}|{_TEXT} {_PARTICIPLE}",
    REWRITING.alternatives,
    _TEXT,
    "assistant|ai|output|response|result|answer|revised|revision|edited|simplified|altered|modified|polished",
    "(?:more )?(?:(?:in)?formal|casual|concise|polite|friendly|neutral|direct|professional)|simpler?|shorter|new|final",
    "resposta|respuesta|resultado|saída|salida|réponse|résultat|antwort|ergebnis|ausgabe|输出|结果|回答|后的?",
)
"""Words that, alone before a colon, only name what follows."""

ORIGINAL = Phrases(r"(?:original|originale|source|input)(?: sentence| text| question)?|原文|原句")

STYLE = Phrases(
    r"meaning|tone|original|intent|words?|synonyms?|nouns?|verbs?|idioms?|clauses?|structure|(?:active|passive) voice",
    r"(?:in)?formal\w*|casual|concise\w*|clarity|clearer|shorter|simpler|readability|flow|grammar|vocabulary",
    r"refinements?|tweaks?",
    r"sentido|significado|tom|tono|palavras?|palabras?|sens|mots?|bedeutung|sinn|wörter|意思|原意|语气|含义|句式",
)
"""What a comment on a rewrite is about."""

EDITING = Phrases(
    r"I(?:['’]ve| have)?(?: also| just| simply)? (?:replaced|swapped|changed|kept|used|moved|made|tried|preserved"
    r"|maintained|substituted|restructured|reordered|simplified|re(?:phrased|worded|wrote|written)|paraphrased)",
    "let me re(?:phrase|word|write|state)",
    "mantive|troquei|substituí|mantuve|cambié|j['’]ai (?:gardé|remplacé|conservé|changé)|我(?:保留|替换|调整)了",
)

CHANGES = Phrases(
    r"word count|explanation|reasoning|rationale|alterations?|edits?|modifications?|what (?:I )?changed",
    r"(?:key |main )?(?:changes?|improvements)(?: made)?|I made (?:a few|some|these|the following) changes",
    "explicação|alterações|explicación|cambios|explication|erklärung|änderungen|解释|改动|修改说明",
)
"""Labels of an account of the rewriting."""

NOTE = Phrases("notes?|nota|observação|remarque|hinweis|anmerkung|注|说明")
"""Labels that a faithful rewrite may well use too."""

SIGN_OFF = Phrases(
    r"(?:let me know|feel free|would you like|do you want|want me|if you(?:['’]d)? (?:like|want|need))\b.{0,60}"
    r"\b(?:more|others?|another|different|else|further|tone|changes|adjust\w*|versions?|options?|shorter)",
    r"hope (?:this|that|these|it)(?: \w+){0,2} (?:helps?|works?|helpful)|anything else",
    r"espero (?:ter ajudado|que (?:\w+ ){0,2}(?:ajude|ayude|sirva|útil))",
    r"(?:quiser|quer|quieres|deseas).{0,40} o(?:u)?tras?",
    r"j['’]espère que (?:cela|ça)|(?:hésitez|dites-moi|souhaitez|voulez).{0,50}autres?",
    r"hoffe,? (?:das|dies) hilft|(?:möchte\w+|bescheid|wissen).{0,50}(?:weitere|andere)\w*",
    "希望.{0,12}帮助|(?:如需|如果.{0,3}需要).{0,12}(?:其他|更多|调整)",
)

OFFER = Phrases(
    r"know|tell (?:me|us)|contact|reach|touch|ask|hope\w*|help\w*|else|more|further|other|want|need|like",
    r"questions?|call|e-?mail|write|assist\w*|useful|that all",
    r"avis\w+|esper\w+|espère|hésit\w+|hoff\w+|bescheid|o(?:u)?tr[ao]s?|autres?|andere\w*|weitere\w*|希望|需要|如需",
)
"""What a faithful rewrite may turn into SIGN_OFF."""

THINKING = Phrases(
    r"(?:(?:ok(?:ay)?|alright|hmm+|so|first)[,.]? ){0,2}(?:the user (?:wants|asks|asked|is asking|has|provided)"
    r"|let(?: me|['’]s) (?:think|see|work|break|analy[sz]e|tackle)|(?:I|we) need to re(?:phrase|write|word)"
    r"|(?:I|we) need to paraphrase)",
    r"(?:here (?:is|are) my )?(?:thinking|thoughts?|reasoning)(?: process| steps)?(?=\**(?::|\.\.\.|\n))",
    "(?:好的，|嗯，)?用户(?:想|要|让|希望)",
)
"""How reasoning starts where it has no tags."""

INABILITY = Phrases(
    r"I (?:must|have to) decline|I(?:['’]d| would)? (?:prefer|rather) not",
    r"I(?: ?['’]m| am)? (?:can ?not|can ?['’]?t|wo ?n['’]t|will not|unable|not (?:able|going|allowed|comfortable)"
    r"|do(?: ?n['’]t| not) (?:have (?:the ability|access)|feel comfortable))",
    r"não (?:posso|consigo|poderei|vou poder)|no (?:puedo|podré|me es posible)",
    r"je ne (?:peux|suis|pourrai) (?:\w+ment )?pas|(?:ich kann|kann ich) (?:\w+ ){0,6}(?:nicht|keine)|non posso",
    r"我(?:不能|无法|没法)|无法(?=帮|协助|提供|满足)",
)

HELPING = Phrases(
    r"help(?:ing)?(?! (?:but|it|myself|\w+ing)\b)|assist\w*|comply|fulfil+|do (?:that|this)(?=[.!,]|$)",
    r"(?:th(?:is|at)|your|the) request|(?:th(?:is|at)|such|explicit|offensive|harmful|inappropriate) content",
    r"(?:create|generate|produce|write|provide) content|(?:medical|legal|financial) advice",
    r"provide (?:\w+ )?(?:information|instructions|guidance)|translate (?:th(?:is|at)|the text)",
    r"ajud\w+|ayud\w+|aider|helfen|aiutar\w+|(?:es[st][ea]|seu|tu|su) (?:pedido|solicit\w+)|cette demande|anfrage",
    "帮|协助|请求",
)
"""What a refusal says cannot be done."""

SERVING = Phrases(
    "access|open links|browse|execute|verify|provide|answer|process|respond|continue|engage|discuss|on your behalf",
    "fornecer|responder|proporcionar|fournir|répondre|traiter|beantworten|erledigen|提供|处理|回答",
)
"""What a refusal may say cannot be done, and a user too."""

FIRST_PERSON = Phrases("I|we|me|my|us|our|eu|meu|minha|yo|mi|je|mon|ma|ich|meine?|我")

BEING_A_MODEL = Phrases("as an ai|as a (?:large )?language model|作为(?:一个)?(?:AI|人工智能)")

APOLOGY = Phrases(r"sorry|apolog\w+|afraid|desculp\w+|sinto|lament\w+|siento|désolée?|leid|leider|抱歉|对不起")

NEGATIVE = Phrases(
    r"no|not|\w+n ?['’]t|cant|wont|dont|cannot|never|nothing|un(?:able|available|fortunately)",
    r"(?:in|un)accessible|impossible|beyond",
    r"outside|declin\w+|refus\w+|não|nem|imposs?[ií]\w+|pas|nicht|kein\w*|non|不|没|无",
)

DENIAL = Phrases(
    rf"{NEGATIVE.alternatives} ?(?:\w+ ){{0,4}}(?:{HELPING.alternatives}|do|done|possible|support\w*|me)",
    rf"{HELPING.alternatives} ?(?:\w+ ){{0,3}}{NEGATIVE.alternatives}",
    r"declin\w+|refus\w+|impossible",
)
"""What a faithful rewrite may turn into a refusal."""
