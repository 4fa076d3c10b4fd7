"""The English that is neither a typo nor, as a rule, the name of an app."""

GRAMMAR = frozenset(
    """
    a an the this that these those it its itself i me my mine we us our ours you your he him his she her they them their
    am is are was were be been being do does did done doing have has had having will would shall should can could may
    might must not no nor never yes and or but so if then than because since after before while until till unless when
    where why what which who whom whose how whether though although as at by for from in into of off on onto out over to
    up down with without about again any some all each every both either other others another else such very too also
    just only even ever still yet now here there please let anything something nothing everything anyone someone anybody
    somebody everyone everybody nobody none one ones more most less much many few own same already between against
    through during around across under via per instead rather re un
    """.split()  # noqa: SIM905
)
"""Words that hold a sentence together. Only an exact form can name an app that is called so."""

EVERYDAY = GRAMMAR | frozenset(
    """
    able ack actually afternoon ago ahead alert alerts almost alone along always anymore anyway app application
    applications apps argo argocd asap ask asked asking asleep awake aware away back bad basically bed believe best
    better big bit boss bot bother bring btw buddy bunch busy call called came care case cause certain chance channel
    charge charged chat clear clue cluster clusters code come comes coming complain complaining couple course current
    currently customer customers day days deal dear definitely demo dev developer dinner dude due earlier early easy
    eight either end engineer enough entire evening exact exactly expect expected far fast feel fifteen figure fill
    finally find fine first five folks forty found four friday friend full fully further fyi gave get gets getting give
    given gives go goes going gone good got guess guy guys half hand hard head hear heard hell hello help hey hi high
    hit hold home honest honestly hope hour hours however huh idea immediately important info information inside job
    keep keeping keeps kept kind kindly knew know known large last late lately later least leave left life like likely
    line lines list little live lock long longer look looked looking looks lose lost lot lots love low lunch made make
    makes making man manager mate matter maybe mean means meant meeting mention mind minute minutes mode moment monday
    month morning move moved much name namespace near need needed needs new news next nice night nine noise noisy note
    noted notice noticed number oh ok okay old once open page paged pager part past people perhaps person phone pick
    place plain plan point possible pretty probably project put question quick quickly quite read real really reason
    report reports rest right run running runs said saw say saying says second seconds see seeing seem seems seen send
    sense sent service services set seven short show showing shows side simple simply sir site six sleep slow small soon
    sorry sort sound sounds start started starting state stay step stop store stuff support suppose supposed sure system
    take taken takes taking talk team technical tell ten terms test tested tests thing things think thinks third thirty
    thought thread three ticket time times today together told tomorrow tonight took top totally tried true try trying
    turn twelve twenty twice two understand urgent urgently use used user users using usual wait waiting wake want
    wanted wants watch way week weekend weeks well went whatever whole wide window woke woken wonder wondering word
    words work worked working works worry worth write wrote yeah year yesterday
    """.split()  # noqa: SIM905
)

SHORTHAND = {
    short: meant
    for meant, shorts in {
        "please": "pls plz plse pleez plez pliz plis pl",
        "thanks": "thx thnx thanx thks tks tnx ty tysm tyvm thankyou thanku thnks",
        "ok": "okay k kk okk okey oki okie",
        "yes": "yeah yea yep yup ya",
        "no": "nope nah",
        "you": "u",
        "your": "ur",
        "are": "r",
        "why": "y",
        "what": "wat wut wht wot",
        "what is": "whats wats wuts",
        "what is up": "sup wassup whatsup",
        "how is": "hows",
        "who is": "whos",
        "why is": "whys",
        "that is": "thats",
        "there is": "theres",
        "it is": "its",
        "i am": "im",
        "i have": "ive",
        "i will": "ill",
        "i do not know": "idk dunno",
        "let us": "lets let's",
        "let me": "lemme",
        "give me": "gimme",
        "want to": "wanna",
        "going to": "gonna",
        "have to": "gotta",
        "will not": "wont won't",
        "can not": "cant can't cannot",
        "do not": "dont",
        "does not": "doesnt",
        "did not": "didnt",
        "is not": "isnt aint ain't",
        "are not": "arent",
        "was not": "wasnt",
        "has not": "hasnt",
        "have not": "havent",
        "should not": "shouldnt",
        "would not": "wouldnt",
        "could not": "couldnt",
        "never mind": "nvm nevermind",
        "now": "rn atm",
        "with": "w",
        "without": "w/o",
        "about": "abt",
        "because": "bc cuz coz cos",
        "anything": "anythin",
        "something": "smth sth",
        "though": "tho",
        "until": "til till",
        "and": "& +",
        "versus": "vs",
    }.items()
    for short in shorts.split()
}

ASIDES = frozenset(
    """
    actually basically exactly really honestly currently just kindly quickly simply even possibly perhaps maybe
    temporarily damn damned bloody freaking fucking frigging effing stupid
    """.split()  # noqa: SIM905
)
"""Words whose removal changes no request."""
