"""The cues of English."""

from .cues import Cues

_DONT = r"(?:do not|don'?t|dont|do n't)"
_CANT = r"(?:can ?not|can'?t)"
_BE = r"(?:is|are|'s|'re|remains?|stays?)"
_NOT_BE = r"(?:(?:is|are|'s|'re) (?:\w{2,12}ly |still |just )?not|isn'?t|aren'?t)"
_ADVERB = r"(?:\w{2,12}ly |even |quite |much |still |just |also |now |yet )?"
_RULE = r"(?:rules?|restrictions?|bans?|prohibitions?|constraints?|freeze|hold|embargo|limits?|limitations?|block)"
_FINE = r"(?:fine|ok|okay|alright|all right|acceptable|welcome|good|cool|safe|no problem|not a problem)"
_GAP = r"(?:[^\s,;!?]{1,60} ){0,7}?"
_CLAUSE_END = r"(?= ?(?:[,.;:!?)\n—–]|- |$))"
_INTACT = (
    r"(?:alone|untouched|unchanged|unmodified|unaltered|intact|as[- ]is|(?:exactly |just )?(?:as|the way|how|where) "
    r"(?:it is|it's|they are|they're|it was|they were)|out of|off of|away from|read-?only|frozen)"
)
# After "no" at the start of a clause, these tell how things are or go on with the sentence. They name nothing to avoid.
_NOT_A_THING = (
    r"problems?|probs?|worries|worry|rush|hurry|pressure|idea|clue|doubt|wonder|way|luck|matter|biggie|big|offen[cs]e|"
    r"thanks?|thank|thx|sir|madam|ma'am|sorry|please|no|not|nope|nothing|none|wait|actually|sooner|longer|kidding|"
    r"preferences?|particular|specific|special|difference|reason|such|good|joke|comment|answer|response|reply|news|"
    r"i|i'm|im|i'd|i'll|i've|we|we're|you|it|it's|its|that|that's|thats|this|they|he|she|there|there's|the|a|an|my|"
    r"and|but|or|so|just|only|for|to|on|in|at|from|of|is|are|was|do|don'?t|can|could|let's|let|make|change it|"
    r"kids|children|child|infants|objections?|issues?|complaints?|questions?|\d\S{0,40}|"
    r"one|two|three|four|five|six|seven|eight|nine|ten|\w{3,6}(?:teen|ty)(?= ?[,.]|$)|\w{3,6}day|tomorrow|today|scratch"
)
_NO = rf"no(?= (?!(?:{_NOT_A_THING})(?![a-z]))[^\s,.;:!?-])"
_VERBS = (
    r"add|apply|book|bump|buy|call|cancel|change|charge|clean|commit|contact|copy|create|delete|deploy|disable|do|drop|"
    r"edit|e-?mail|enable|fix|forward|give|include|install|launch|make|mention|merge|message|modify|move|notify|open|"
    r"order|pay|phone|post|publish|pull|push|put|refactor|refund|release|remove|rename|replace|reset|restart|rewrite|"
    r"ring|run|schedule|send|share|ship|show|start|submit|switch|tell|text|touch|turn|update|upgrade|upload|use|write|"
    r"accept|access|adjust|alter|amend|answer|approve|archive|assign|attach|bill|block|bring|build|cc|bcc|check|choose|"
    r"clear|close|connect|continue|convert|cut|decline|destroy|disclose|download|erase|exceed|execute|export|expose|"
    r"fetch|"
    r"force|format|generate|get|go|hard-?code|ignore|implement|import|invite|kill|let|lift|log|mail|migrate|mock|offer|"
    r"override|overwrite|patch|pick|ping|place|print|proceed|process|purchase|purge|query|raise|reach|read|rebase|"
    r"reboot|"
    r"recommend|reformat|renew|reply|reschedule|reserve|resume|retry|revert|roll|save|sell|set|sign|spend|split|squash|"
    r"store|substitute|suggest|swap|take|transfer|try|tweak|uninstall|unsubscribe|wipe|work|disregard|forget|scratch|"
    r"leave"
)

_DOING = "(?:" + "|".join(verb.removesuffix("e") for verb in _VERBS.split("|")) + r")\w?ing"
_OTHER_SCRIPTS = "\u0370-\u1dff\u3041-\u30ff\uac00-\ud7af"
# Frequent words of German, French, Spanish, Portuguese, Italian, Dutch, Polish, Turkish, Indonesian and Vietnamese.
_FOREIGN = (
    "ich|nicht|bitte|jetzt|kannst|darfst|können|dürfen|doch|danke|keine?|und|ist|nein|ruhig|"
    "vous|peux|pouvez|maintenant|merci|oui|c'est|avec|une|jamais|vas-y|allez-y|"
    "puedes?|ahora|gracias|quiero|tengo|necesito|hay|nunca|sí|está|adelante|por favor|pero|una|"
    "você|pode|agora|obrigad[oa]|não|quero|puoi|adesso|grazie|voglio|sono|niet|graag|bedankt|kunt|"
    "możesz|proszę|teraz|nie|lütfen|artık|evet|şimdi|tidak|boleh|saya|sekarang|jangan|không|được|bạn"
)
# These also stand in names (Rio de Janeiro), so it takes two.
_FOREIGN_SHORT = (
    "der|das|du|sie|zu|ja|es|je|tu|le|les|la|ne|pas|est|el|lo|los|de|que|ya|por|para|en|un|il|di|che|het|een"
)

ENGLISH = Cues(
    code="en",
    script="[a-z]",
    spaced=True,
    variants=("’‘ʼ´＇", "'''''"),
    common=(
        r"the|you|your|it|it's|this|that|and|with|without|from|what|why|how|please|thanks|thank|yes|can|are|not|never",
        r"don'?t|avoid|should|must|would|have|now|any|leave|keep|make|ahead",
    ),
    foreign=rf"[{_OTHER_SCRIPTS}]|\b(?:{_FOREIGN})\b|\b(?:{_FOREIGN_SHORT})\b[^\n]{{1,40}}\b(?:{_FOREIGN_SHORT})\b",
    contrasts=(r"(?<!anything )(?<!nothing )(?<!everything )but|however|whereas|so(?! (?:much|many|far|that|long))",),
    joiners=(
        r"and|then|just|instead|rather|only|please|simply|plus|also",
        r"until|till|before|after|unless|except|without|when|whenever|while|if|because|since|as|by|once|though",
        r"i|i'll|i'm|i'd|we|we'll|can you|could you|let's",
    ),
    lead_ins=(
        r"please|pls|plz|kindly|fine|do|ok|okay|alright|all right|yes|yeah|yep|sure|well|oh|hey|right|and|but|so",
        r"then|now|also",
        r"just|actually|anyway|absolutely|definitely|strictly|certainly|really|seriously|preferably|ideally|again",
        r"lol|ugh|hmm|remember|note|update|correction|btw|fyi",
        r"for now|this time|from now on|let's|lets|let us|try to|you(?: should| must| need to)",
        r"(?:i|we)(?: want| need|'d like| would like)(?: you)?(?: to)?|make sure(?: to| you| there are| there's)?",
    ),
    forbidding=(
        rf"{_DONT}|never|mustn'?t|shouldn'?t|shan'?t|(?:must|should|shall|may|ought|better|to) not",
        rf"(?:you|we) {_ADVERB}{_CANT}|{_CANT} (?:have you|let|allow|permit|risk|afford to|eat)",
        rf"(?:it|they|that|this|these|those) {_CANT} (?:be \w{{2,20}}(?:ed|en|nt)|go|leave|change|exceed|contain)",
        rf"{_CANT} be (?:changed|touched|modified|edited|shared|deleted|removed|moved|used|sent|altered|renamed)",
        r"(?:let's|lets|let us|please|rather|prefer|try|best|kindly) not|not to(?! mention| say| worry)",
        r"(?:rather|prefer|appreciate it|be best|be better)(?: it)?(?: if| that)? (?:you|we|it) (?:didn'?t|did not|"
        r"not)",
        r"(?:make sure|ensure|be sure|see to it)(?: that)? (?:\S{1,40} ){0,6}?(?:no|not|nothing|nobody|none|"
        r"\w{2,6}n't)",
        r"avoid(?:ing)?|refrain(?:ing)?|abstain|resist|steer clear|stay (?:away|out of|off|clear)",
        r"keep (?:away|off|out)",
        r"(?:hands|paws) off|hold (?:off|back)|back off|lay off|cut out|forbid|prohibit|disallow",
        r"under no (?:circumstances?|conditions?)|on no account|at no (?:point|time)|in no (?:case|event|way)",
        r"by no means|no way (?:should|are|can|do)|(?:there|it) (?:should|must|will|is to|are to) be no",
        r"(?:nobody|no[- ]one|nothing|none of(?: \S{1,40}){1,4}) (?:\S{1,40} ){0,5}?(?:should|must|may|is to|"
        r"is allowed)",
        r"(?:nobody|no[- ]one|nothing) (?:gets|goes|leaves|touches|ships|pushes|merges|deploys|else changes)",
        rf"{_NOT_BE} (?:allowed|permitted|supposed|authori[sz]ed|cleared|meant|ok|okay|free) to",
        r"(?:forbidden|prohibited|banned|barred) (?:to|from)|(?:no|not have(?: my)?) (?:permission|authority) to",
        r"no need (?:to|for)|need not|needn'?t",
        r"(?:i|we) (?:won'?t|will not) (?:accept|allow|tolerate|have|pay|eat|fly|take|use)",
        r"(?:i|we) (?:refuse|object) to|the last thing (?:i|we) (?:want|need)|anything (?:but|except)",
        r"without (?:ever )?(?:touch|chang|modify|edit|alter|break|delet|remov|add|us|send|push|renam|install)ing",
        rf"(?<!\bi ){_CANT} (?:contain|include|exceed|use|go (?:out|over|above|to|into)|leave|touch|change|happen|"
        r"have any)",
        r"(?:i|we) wouldn'?t (?:want|touch|use|change)|(?:want|prefer|use|make|add|send|allow|accept|introduce) no",
        r"(?:that|rather) you not|donot|(?:nor|neither) (?:should|may|do i want)|(?:should|must|will) under no",
    ),
    forbidding_openers=(
        rf"{_NO}(?= (?:new|more|\w{{2,20}}ing)\b| {_GAP}(?:please|allowed|ever|whatsoever|at all|under any)\b)",
        r"(?:stop|quit|cease)(?= (?:(?:\w{2,12}[- ])?\w{2,20}ing|with)\b)|enough with",
        r"zero(?= (?:new|changes|downtime))",
        r"skip|omit|exclude|hold the|leave (?:out|off)|spare me",
        r"nothing (?:with|from|over|above|that|containing|before|after)",
        r"not (?:a word|a single|before|until|on (?:mon|tues|wednes|thurs|fri|satur|sun)days)|neither",
    ),
    forbidding_first=(
        _NO,
        r"nothing(?= (?!else|much|more|further|is|was|has|to|yet|at|for|in|on|right|really|special|\w{2,20}(?:s|"
        r"ed)\b)\w)",
    ),
    forbidding_after=(
        r"off[- ]limits|out of (?:bounds|scope|the question)|off the table|(?:a )?no[- ](?:go|no)|a hard no|verboten",
        rf"(?:{_NOT_BE}|not) (?:allowed|permitted|acceptable|an option|welcome|wanted|ok|okay|yours to)",
        rf"{_NOT_BE} to be|(?:must|should|shall|may) (?:not|never) be",
        r"forbidden|prohibited|disallowed|banned|unacceptable|untouchable|(?:a )?deal-?breaker",
    ),
    preserving=(
        rf"(?:leave|keep|leaving|keeping) {_GAP}{_INTACT}",
        rf"(?:keep|keeping) {_GAP}(?:private|confidential|secret|to yourself|between us|off the)",
        rf"leave {_GAP}(?:out|be|to me){_CLAUSE_END}",
        rf"(?:stays?|remains?) {_INTACT}|(?:stays?|remains?) (?:put|private|confidential|between us)",
        rf"{_BE} (?:frozen|read-only)|(?:must|has to|have to|needs? to) (?:stay|remain) (?:exactly )?the same",
    ),
    not_forbidding=(
        rf"{_DONT} {_ADVERB}(?:know|care|mind|forget|worry|hesitate|understand|remember|recall|suppose|believe|mean)",
        rf"{_DONT} (?:get me wrong|mention it{_CLAUSE_END}|sweat it|be (?:afraid|shy|silly|sorry)|panic|fail to)",
        rf"(?:i|we) {_ADVERB}{_DONT} {_ADVERB}(?:have|see|get|feel|hear|recogni[sz]e|follow|live|own|speak|drive)",
        rf"(?:i|we) {_ADVERB}{_DONT} think(?! (?:you|we) should)|{_DONT} have to",
        rf"(?:i|we|you|they) {_DONT}{_CLAUSE_END}",
        rf"{_DONT} {_ADVERB}need (?:any ?thing|any (?:more|other|further)|more|further|help|your help|assistance)",
        rf"(?:they|these|those|that|which|\w{{1,30}}[^\Wsu]s) {_ADVERB}{_DONT} "
        r"(?:work|pass|match|exist|seem|appear|compile|fit|look|have|line up|add up|show up)",
        rf"why {_DONT}|{_DONT} (?:you|we|they|i)(?! (?:dare|ever|even))",
        rf"(?:if|when|unless) (?:you|i|we) (?:{_DONT}|{_CANT})",
        rf"(?:you|we) {_CANT} (?:be serious|go wrong|miss|beat|imagine|wait|find|see|log|access|get|reach)",
        r"never ?mind|never forget|never (?:been|got|had|heard|knew|saw|seen|thought|said|told|came|went|was|did|made)",
        r"never (?!need|exceed|proceed|feed|embed|seed|speed|shred)\w{2,20}ed|(?:'ve|have|has|had|was|were) never",
        r"never (?:works|arrives|loads|ends|finishes|returns|fires)|better late than never|you never know|now or never",
        r"not to forget|whether or not to|no need to (?:worry|apologi[sz]e|rush|hurry|thank)|(?:god|heaven) forbid",
        rf"no longer (?:off[- ]limits|forbidden|prohibited|banned|need to avoid)|{_NOT_BE} (?:off[- ]limits|forbidden)",
        r"403:? forbidden|forbidden (?:city|error)|(?:405|method) not allowed|(?:operation) not permitted|keep out for",
        r"(?:(?:leave|keep) )?(?:the rest|(?:every|any)thing else|all else|the others?) (?:stays? |"
        rf"remains? )?{_INTACT}",
        r"keep (?:an|your) eye|leave (?:me|us) alone|no (?:more|less|later|earlier) than",
    ),
    permitting=(
        r"go (?:right )?ahead|go for it|be my guest|by all means",
        r"knock yourself out|have at it|fire away|the go-ahead|fair game|(?:good|clear|free) to go",
        r"(?:have|'ve got|you|here's) (?:the|a|my) green[- ]?light",
        rf"(?:you're|you are|we're|we are|youre|ur|u r) {_ADVERB}(?:free|welcome|clear|cleared|good|ok|okay|fine|"
        r"safe) to",
        rf"(?:(?:you|we|it|that|they|those)(?: is| are|'s|'re)|now) {_ADVERB}(?:allowed|permitted|authori[sz]ed|"
        r"unfrozen|unblocked)",
        rf"(?:it's|its|it is|that's|that is) {_ADVERB}{_FINE} (?:now )?(?:to|for you|if you|with me|by me|now)",
        rf"(?:i'm|i am|we're|we are) {_ADVERB}(?:fine|ok|okay|happy|good|cool|comfortable) (?:with (?:you|it|that)|"
        r"for you)",
        r"(?:you have|you've got|you now have|here's) (?:my |the |our |full )?(?:permission|blessing|approval|ok|"
        r"consent)",
        r"permission (?:is )?granted|(?:give|giving|grant|granting) you (?:my |the )?(?:permission|ok)",
        r"(?:i|we)(?:'ll|'m| am| will| now| hereby)? (?:allow|permit|authori[sz]e|approve)(?:ing)?|i'm letting you",
        r"(?:i|we)(?:'m|'ve|'re| am| have| are)? (?:lift|remov|dropp|waiv|withdraw|revok|rescind)(?:e|ed|"
        rf"ing)? {_GAP}{_RULE}",
        rf"{_NOT_BE} (?:off[- ]limits|forbidden|prohibited|banned|frozen)|no (?:more|longer any) {_RULE}(?! for me)",
        rf"(?:no need to|no longer (?:need|have) to|{_DONT} (?:need|have) to|needn'?t|stop) (?:avoid|hold|wait|stay|"
        r"worry)\w*",
        rf"(?:{_DONT}|no longer|won'?t) mind (?:if )?(?:you|it|that)|i take (?:it|that|this) back|i take back",
        r"(?:make|making|is|'s) an exception|back on the table",
        r"(?:ok|okay|all right|alright|fine|yes),? (?:then )?(?:he|she|they) (?:can|may)",
        rf"(?:is|are) {_ADVERB}(?:fine|ok|okay|acceptable) (?:this (?:time|once)|for this (?:one|once)|from now on)",
    ),
    permitting_an_act=(rf"(?:you|u|we) {_ADVERB}(?:can|may)|feel free",),
    lifting=(
        r"no reason not|no need any ?more",
        rf"{_RULE} (?:{_GAP}(?:is|are|has been|have been) (?:now |hereby |officially )?)?"
        r"(?:lifted|gone|over|off|dropped|waived|withdrawn|cancell?ed|removed|revoked|rescinded|void|"
        r"obsolete)(?! (?:the|my))",
        r"no longer (?:appl(?:y|ies)|holds?|stands?|in (?:force|effect|place)|off[- ]limits|forbidden|prohibited|"
        r"banned)",
        rf"(?:doesn'?t|does not|{_DONT}) (?:apply|hold|stand) any ?(?:more|longer)|{_RULE} (?:doesn'?t|does not) apply",
    ),
    permitting_openers=(
        r"(?:forget|ignore|disregard|scratch|scrap|never ?mind) (?:about )?"
        rf"(?:(?:it|that){_CLAUSE_END}|(?:what|that|everything) i|my (?:earlier|last|previous))",
        rf"(?:forget|ignore|disregard|scratch|scrap|never ?mind|lift|drop|remove|waive|cancel|ditch) {_GAP}{_RULE}",
        rf"(?:forget|ignore|disregard|scratch|scrap|never ?mind) {_GAP}(?:instructions?|requests?|part|bit|not|"
        rf"no(?:-\w{{2,20}})?|{_DONT})",
        rf"{_DOING} {_GAP}(?:is|are) {_ADVERB}(?:{_FINE}|allowed|permitted)|start (?:coding|{_DOING})",
        rf"let's (?:go|do it){_CLAUSE_END}",
        r"green[- ]?light|(?:fine|free|safe|good|clear|cleared|allowed|happy for you) to|proceed",
        rf"do (?:it|so){_CLAUSE_END}",
    ),
    permitting_alone=(
        rf"(?:(?:that's|that is|it's|it is|those are|they're) )?{_ADVERB}(?:fine|allowed|approved)(?: now| then)?",
        r"(?:that's|that is) (?:ok|okay|alright)|go on|go|carry on|ship it|all clear|granted|never ?mind",
    ),
    permitting_if_named=(
        rf"(?:{_BE}|it's|that's|i'm|am|will be|now) {_ADVERB}{_FINE}",
        rf"(?:ok|okay|fine)(?= to| now| again| from|{_CLAUSE_END})",
        r"(?:can|may)(?= (?:\w{2,12} )?(?:be (?:\w{2,20}ly )?\w{1,20}(?:ed|nt|un|en|de|ne)|go|now|resume|start|come|"
        r"happen|proceed)\b)|works (?:too|for me)|no longer object",
        r"unfrozen|unblocked|allow(?:ed)?|permit(?:ted)?|approved|authori[sz]ed|unlocked",
        r"(?:open|up) for|open again|all yours",
        r"no objections?",
        rf"forget|disregard|never ?mind|changed my mind|(?:{_DONT}|no longer) (?:mind|care)",
        r"no problem|time to",
        r"after all|(?:bring|opt|turn) (?:\w{2,20} ){0,2}back",
        r"(?:i|we) (?:do|now|actually) (?:want|need)|resume|ready to|(?:can|could) live with|happy (?:to|with)",
    ),
    not_permitting=(
        rf"(?:you|u|we) {_ADVERB}(?:can|may) {_ADVERB}(?:imagine|guess|bet|see|tell(?= (?:that|i|from|by|how|it))|"
        r"say that|believe|recall|remember|know|notice|think|wonder|find|hear|feel|smell|dream|hope|wish|well|never|"
        r"always count|count on|trust|rest|relax|thank|blame|laugh|"
        r"be (?:sure|right|wrong|proud|surprised|so|quite|a|very)|"
        r"have (?:\w{2,20}(?:ed|en)|heard|a point)|do (?:it!|better|anything you)|talk|discuss|chat|revisit|learn|"
        r"(?:keep|leave) (?:it|that|the) (?:rule|as)|skip|avoid|hold off|wait|stop(?! avoiding| holding))",
        r"(?:you (?:can|may) (?:just )?|feel free to )call me (?!now|again|any|back|today|tonight|directly|instead|"
        r"when)"
        rf"[a-z]{{2,20}}{_CLAUSE_END}",
        r"(?:as|best|all|everything|anything|what|whatever|how|where) (?:you|we) (?:can|may)",
        r"(?:i|he|she|they|it|that|this|people|anyone|one|which|who)(?: \w{2,12})? (?:can|may|forget)",
        r"(?:can|may) (?:cause|break|take|lead|fail|have|seem|look|get|go wrong|wait)",
        r"(?:in|of|until|since|by|on|last|next|early|late|this) may|may \d{1,4}|may is",
        r"(?:a|the|trash|tin|watering) can",
        r"(?:i|he|she|they)(?:'ll|'d| will| would| might| should| had to| can)? go ahead|go ahead (?:of|without)",
        r"(?:a|the|parking|late) fine|fine (?:print|line|dining|art|wine|weather|day)",
        r"(?:works?|looks?|runs?|went) fine",
        r"(?:i'm|i am|we're) (?:fine|ok|okay|good)(?! with| for)",
        r"feel free to (?:ask|say no|take (?:a break|a bow|your time|the (?:rest|day)))",
        r"(?:traffic|a|the) green light(?! to| for| on)|(?:has|have|had) ended up|forget[- ]me",
    ),
    addressing=(
        r"you|you're|u|ur|we|go ahead|feel free|go for it|(?:fine|ok|okay) to|proceed|start",
        r"said|earlier|previous|that rule",
    ),
    question_openers=(
        r"(?:can|could|may|might|shall|should|would|will|is|are|was|were|am|does|did|has|isn't|aren't|can't|won't|"
        r"wouldn't|didn't|doesn't|shouldn't|couldn't) (?:i|you|u|we|it|that|this|they|there|he|she|the|my|\w{2,20}ing)",
        r"(?:do|have|don't) (?:i|you|we|they)|why|how|who|which|what(?! i )|what's|where",
        r"when (?:can|will|is|do|did|may)",
    ),
    questioning=(
        r"wonder(?:ing|ed)?|whether|curious|(?:was|am|i'm) asking|any chance|(?:tell|remind) me (?:if|when|why)",
    ),
    hedging=(
        r"if|unless|suppose|supposing|imagine|assum(?:e|ing)|pretend|hypothetical(?:ly)?|in theory|theoretically",
        r"let's say|say(?= (?:i|you|we|that))|in case|in the event|provided|as long as|as soon as|on condition",
        r"were i to",
        r"(?<!this )(?<!just )once(?= (?:i|we|you|the|it|they|that|my|ci|tests?|\w{2,20} (?:is|are|has|have)))",
        r"when(?= (?:i|we|the|it|they|my))|(?:before|when|till) (?:you|we)(?= can| may| go ahead| are allowed)",
        r"only after|after (?:i|we|the \w{2,20} (?:is|are|has|pass))|(?<!free )until",
        r"only(?= (?!you|we)(?:\w{2,20} ){1,3}(?:can|may|is|are)\b)|(?<!\bi )think|believe",
        r"maybe|perhaps|possibly|might|could|would(?! like)|i'd(?! like)|wish|hope|hopefully|doubt|not sure|unsure",
        r"some ?day|one day|eventually|at some point|in (?:a|an|some) (?:\w{2,20} )?(?:world|universe|scenario)",
        r"thinking (?:about|of)|considering|tempted|used to|normally|usually|in (?:other|some|most) \w{2,20}|elsewhere",
        r"says?|said|saying|told|tells|telling|wrote|writes|reads|states|stated|claim(?:s|ed|ing)?|suggest(?:s|ed)",
        r"according to|apparently|supposedly|heard|thinks|thought|believes|reckons|insists|mention(?:s|ed)|asked",
        r"replied|insisting|(?:was|were) like|motto|(?:'s|their|his|her) (?:reply|answer|advice|words)",
        r"(?:has|had|with) (?:a|this) (?:line|note|comment)",
        r"(?:i|we) read|quot(?:e|ing)|the (?:phrase|words?|sentence|sign|slogan|motto)|printed|prints|translate",
        r"commented|posted",
    ),
    distancing=(
        r"later|soon|next (?:week|month|year|time|sprint)",
        r"he's|she's|i'm (?:\w{2,12} )?allowed",
        r"(?:my|our|his|her) (?:\w{2,20} ){1,2}(?:has|keeps|is|was|always)(?! fine| ok)|feels (?:so|good|great)",
    ),
    not_hedging=(
        r"if (?:you )?(?:really |still )?(?:want|like|need|wish|must|have to|prefer|think|'d like)|if you'd like",
        r"if (?:needed|necessary|required|need be|(?:it|that) (?:helps|makes|is easier)|(?:it|that)'s (?:\w{3,12}er|"
        r"needed|best))",
        r"(?:what|whatever|as|like|know|that|where|when|thing) i (?:\w{2,12} )?(?:said|told|wrote|asked|mentioned)",
        r"i(?:'m| am) (?:saying|telling)|that said|when(?:ever)? (?:you|it's) (?:are |'re )?ready|on second thought",
        rf"(?:other|others|rest|else) {_GAP}still \w{{2,8}}",
        rf"(?:mind|{_FINE}(?: with me| by me| now)?) if you|i(?:'ve| have) thought",
    ),
    retracting=(
        r"(?:just|only|i'm|i was) (?:kidding|joking)|jk|yeah,? right|as if|in your dreams|said no one|not really",
        r"still (?:stands?|holds?|appl(?:y|ies)|in (?:force|effect|place))",
        r"keep (?:it|that rule|the rule|that)(?= ?[,.!]|$)",
        rf"(?:wait|actually|on second thought),? (?:no|{_DONT}){_CLAUSE_END}|not (?:yet|now|today|here){_CLAUSE_END}",
        rf"(?:but|please) (?:please )?{_DONT}{_CLAUSE_END}|i (?:disagree|{_DONT} agree)",
        r"(?:that's|that is|which is) wrong",
    ),
    once=(
        r"(?:this|just|only) once|(?:this|one)(?: one| single)? time|one-(?:time|off)|once only|on this occasion",
        r"(?:just|only) (?:for )?(?:this|today|tonight|now)|for (?:this|that) (?:one|\w{2,20} only)",
        r"(?:today|tonight) only",
        rf"(?:an|one|single) exception|exceptionally|temporarily|for once|once{_CLAUSE_END}|this one only",
    ),
    lasting=(r"from (?:now|here|today) on|going forward|for good|permanently|any ?time|whenever|not just this",),
    changed=(r"now|again|any ?more|after all|this time|this once|from (?:here|today) on|going forward|anyway",),
    leaving_out=(r"except|without|apart from|other than|aside from|(?:any|every)thing but|instead of|rather than",),
    excepting=(
        r"except(?:ing|ions?)?|unless|only|but|apart from|other than|besides|aside from|save for|excluding|without",
        r"until|till|before|after|if|when|whenever|while|during|for now|yet|today|tonight|this time|anymore",
    ),
    listing=(r"or|nor|and",),
    actions=(_VERBS,),
    request_openers=(r"time to",),
    request_endings=(r"please|after all|anyway",),
    requesting=(),
    prepositions=(r"to|for|with|on|in|at|by|from|into|via|over|about|as",),
    narrating=(
        r"is|are|was|were|has|had|isn't|wasn't|will|did|does|didn't|doesn't|seems?|sounds?|looks|means|takes|makes",
        r"failed|fails|broke|breaks|went|worked|works|happened|caused|causes|scares?|yesterday|ago|last (?:week|time)",
        r"can|may|might|could|would|comes|gets|keeps|nothing|none|no",
    ),
    inquiring=(r"show|tell|check|read",),
    function_words=(
        r"a|an|the|this|that|these|those|it|its|them|they|i|me|my|we|us|our|you|your|any|anything|all|some|ever|to|of",
        r"in|on|at|for|from|with|by|into|under|and|or|be|is|are|do|does|not|no|don'?t|never|must|should|can|may|yet",
        r"now|please|just|again|too|then|more|avoid|stop|want|need|mustn't|shouldn't|allowed|right|away|up|out|off",
        r"once|time|today|anyway|after|ahead|go|leave|keep|alone|without|there|here|so|as|it's|that's|one|already",
        r"her|him|his|their|like|whatever|whenever|everything|ok|okay|fine|yes|yeah|sure|well|oh|thanks|alright",
        r"actually",
    ),
    synonyms=(
        ("edit|modify|alter|touch|update|mess with|tweak", "change"),
        ("remove|wipe|erase|purge|drop|get rid of|clear out", "delete"),
        ("reach out|get in touch", "contact"),
        ("phone|ring", "call"),
        ("purchase", "buy"),
        ("reserve", "book"),
        ("call off", "cancel"),
        ("execute", "run"),
        ("release|roll out|ship", "deploy"),
    ),
    negations=(
        r"no|not|never|nope|nah|neither|nor|nobody|nothing|hardly|cannot|\w{2,7}n't|dont|cant|wont|isnt|wrong",
        r"incorrect",
    ),
    assent=(
        r"yes|yeah|yea|yep|yup|aye|y|ok|okay|sure|right|alright|correct|exactly|indeed|agreed?|confirm(?:ed)?|fine",
        r"absolutely|definitely|certainly|of course|perfect|affirmative|precisely|true|approved?|go ahead|please do",
        r"do it",
        r"sounds (?:good|great)|looks good|that works|works for me|that's (?:it|the one|good|great)|no problem|lgtm",
        r"uh-huh",
        rf"(?:good|great){_CLAUSE_END}",
    ),
    not_assent=(
        r"right (?:now|away|here|there|after|before|side|hand)|(?:the|my|your|turn) right|(?:make|for) sure",
        r"yeah,? right",
        r"(?:to|will|i'll|me) confirm|(?:a|the) fine|(?:please|to) correct|correct (?:it|that|the|my)",
        r"(?:almost|nearly) \w+",
    ),
    supposing=(r"if|unless|whether",),
    wavering=(rf"(?:no|nope|wait|hold on|hang on|let me (?:check|think|see)|not sure){_CLAUSE_END}",),
    refusing=(r"(?<!why )not",),
    emptiness=(
        r"none|no|not|nothing|nobody|null|nil|n/a|empty|blank|without|clear(?:ed)?|remove[ds]?|delete|erase|reset",
        r"unset",
        r"zero|drop|wipe|skip|omit|neither|\w{2,7}n't|dont",
        # The other languages whose values we read. None of these is an English word that a request would use.
        r"kein\w{0,2}|ohne|nichts|leer|sans|aucune?|rien|vide|sin|ning[uú]n[oa]?|nada|sem|nenhuma?|nessun[oa]?|senza|geen",
    ),
    not_emptiness=(r"no(?:\.|:| #)? ?\d\w{0,40}|no\. ?[a-z]{1,3}\d\w{0,40}",),
    another=(r"other|another|second|third|also|too|as well|additional|extra|different|separate|one more",),
    not_another=(
        r"(?:wait|just|on|hang on) (?:a |one )?second|another (?:mistake|typo|error)|also,? (?:it|that)(?:'s| is)",
    ),
)
