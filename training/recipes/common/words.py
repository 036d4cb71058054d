"""The English words that tell a name from the phrase around it. All but the honours are in lower case."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = _set("the a an this that these those our my your their his her its all both some most")
POSSESSIVES = _set("'s ’s ' ’")
HYPHENS = _set("- – /")

# Lower-case words that can stand within a name.
PARTICLES = _set("de del della di da du des la le l' d' van von der den bin ibn al el y à")
LINKS = _set("of for and & the on")
CLAUSE_OPENERS = LINKS | _set("in at from near to as or who which that by with")

# A name goes on over "of", "for" or "on" only after one of these: Bank of England, but not Gordon of Aberdeen.
TAKE_OF = _set("""
    academy administration agency alliance archbishop assembly association authority award awards bank battle bay
    board brotherhood bureau cape carnival cavalcade center centre chamber church circle city coalition college
    commission commissioner committee commonwealth confederation conference congress convention corps council county
    court daughters day declaration department division faculty federation festival foundation fund gallery government
    gulf hall house institute institution island isle journal kingdom league library lodge ministry municipality
    museum office order organisation organization palace party plains pyramid republic school sea secretariat siege
    society state states statue strait temple tower treaty union university war
""")

TITLES = _set("""
    mr mrs ms miss mister madam madame monsieur mademoiselle sir dame lord lords lady dr doctor prof professor rev
    reverend father brother sister uncle aunt cousin mom mum dad mommy daddy mama papa grandma grandpa granny widow
    saint st prophet pope bishop archbishop cardinal rabbi imam sheikh shaikh king queen prince princess emperor
    empress tsar tsarevna shah duke duchess earl count countess baron baroness marquis regent majesty highness
    excellency honor honour honorable president vice prime minister premier chancellor secretary undersecretary
    senator senators sen representative rep congressman congresswoman speaker governor gov mayor ambassador envoy
    chair chairman chairwoman chairperson director administrator commissioner chief executive officer ceo founder
    leader judge justice attorney counsel sheriff inspector general gen major colonel col captain capt lieutenant lt
    sergeant sgt admiral commander coach farmer squire master deputy acting special former home shadow foreign mp god
    devil
""")

# Capitalised, yet not the name of one thing.
PEOPLES = _set("""
    american african asian european english british french german italian spanish russian chinese japanese korean
    indian iranian persian greek roman latin hebrew arabic arab dutch danish irish scottish welsh swedish polish thai
    mexican canadian australian brazilian saudi afghan maya mayan aztec inca olmec moriori maori māori black white
    native christian christianity muslim islam islamic jew jewish judaism hindu hinduism buddhist buddhism catholic
    protestant democrat republican conservative western eastern internet net web agnostic
""")

# Alone, these describe: "the Court", "our Nation".
GENERIC = _set("""
    academy act administration airport assembly bar chamber church city committee constitution country county court
    department desert east floor games government gulf hall island judiciary match nation north press republic sea
    society south southeast southwest northeast northwest state university war west world downtown midtown union
    heaven space sun summer winter household glacier
""")
# Alone, these stand for a name that came before: "the Party".
PARTS_OF_NAMES = _set("association board commission corporation council federation fund kingdom ministry party")

# What is numbered in a book, a court or an airport is not a name: Figure 2.
NUMBERED = _set("figure fig table chapter section appendix extract listing article rule factor q terminal gate gates")

ORGANISATION_ENDINGS = _set("university college school institute foundation company corporation inc. corp. ltd.")
HONOURS = _set("OBE MBE CBE DBE KBE FRS RA QC KC MP PhD")
ABBREVIATED = _set("jr jr. sr sr. inc inc. ltd ltd. llc d.c. dc")

SMALL_IN_HEADLINES = _set("a an the and but or nor of for to in on at by as vs 's ’s n't")
