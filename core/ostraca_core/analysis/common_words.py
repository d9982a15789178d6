"""Function words, which a query drops when they stand loose beside other words.

They are indexed like any others, so changing a list changes no stored data. Words that often
carry a query's meaning ("us", "may", French "été") are left out.
"""

_ENGLISH = """
    a an the this that these those each every any some all both few more most other such own same
    i me my myself we our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves
    what which who whom whose when where why how there here
    am is are was were be been being have has had having do does did doing
    can could will would shall should
    and or but nor if then than because as while until so not no only very too just again once
    of at by for with about against between into through during before after above below
    to from up down in out on off over under
    i'm i've i'd i'll we're we've you're you've you'd you'll he's she's it's they're they've
    that's there's what's isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't
    can't couldn't won't wouldn't shouldn't
"""

COMMON_WORDS = {
    "english": _ENGLISH,
    "porter": _ENGLISH,
    "danish": "af at de den der det du en er et for han har hun i ikke jeg med og om på som til vi",
    "dutch": """aan als dat de die dit een en er heeft het hij ik in is je maar met naar niet of om
        ook op te van voor was wat we ze zijn""",
    "finnish": "ei että he hän ja jos kuin kun me minä mutta ne oli on ovat se sinä tai te tämä",
    "french": """à au aux avec ce ces cette dans de des du elle elles en est et il ils je la le les
        leur mais ne nous on ou par pas pour que qui sa se ses sont sur tu un une vous y""",
    "german": """aber als am an auch auf aus bei das dass dem den der des die du ein eine einem
        einen einer eines er es für hat ich im in ist mit nach nicht oder sich sie sind und vom
        von was wie wir wird zu zum zur""",
    "hungarian": "a az azt de egy és ez ezt ha hogy is meg mint nem vagy van volt",
    "italian": """a ai al alla che chi con da dal dei del della delle di e gli ha i il in la le lo
        ma nel nella non o per si sono su un una uno""",
    "norwegian": "av de den det du en er et for han har hun i ikke jeg med og om på som til vi å",
    "portuguese": """a ao aos as com como da das de do dos e ela ele em eu foi mas na nas no nos não
        o os ou para pela pelo por que se seu sua um uma""",
    "romanian": "a al care ce cu de din este la nu o pe pentru sau se sunt să un în și",
    "russian": """а бы был была были было в во вы да для до же за и из или их к как ли мы на не но о
        об он она они оно от по при с со то ты у что это я""",
    "spanish": """a al como con de del el ella en es esta este la las le lo los no o para pero por
        que se son su sus un una y""",
    "swedish": "att av de den det du en ett för han har hon i inte jag med och om på som till är",
    "turkish": "ama bir bu da de gibi için ile ki mi ne o ve veya şu",
    "arabic": "أن أو إلى إن التي الذي على عن في لا ما مع من هذا هذه هو هي و",
    "hindi": "और एक का कि की के को था ने पर में यह वह से है हैं",
}
