#include "engine/text/lexicon.h"

#include <string.h>

enum { LONGEST_ENTRY = 24, SHORTEST_IN_CAPITALS = 4 };

/* Each entry has a space on both sides. */
static const char *const LISTS[] = {
    [HT_WORDS_NEVER_LAST] =
        " Mr Mrs Ms Mx Messrs Mme Mlle Dr Drs Prof Profs Rev Revd Fr Msgr Hon Rt Pres Gov Govs Sen Sens Rep Reps Amb"
        " Atty Supt Insp Det Gen Brig Col Lt Lieut Maj Capt Cpt Cmdr Cdr Adm Sgt Cpl Pvt Pfc Spc Mt Mts Ft Ste MR MRS"
        " Asst Cllr Engr Sts Wm Thos Chas"
        " e.g i.e eg ie cf viz vs v versus approx incl excl esp a.k.a"
        " Hr Hrn Frl Dipl Ing Mag Priv Doz z.B d.h u.a v.a z.T u.U i.d.R bzw bspw bzgl vgl sog ggf evtl inkl exkl zzgl"
        " ehem geb gest gem lt insb insbes sog stellv dt engl franz frz lat ital griech kath ev hl rd u ",
    [HT_WORDS_BEFORE_NUMBER] =
        " no nos nr art p pp para sec sect ch chap vol vols op tab ex ext pt ver ca c fl b d est min max pop tel"
        " Mar Apr Jun Jul Mär Abs Bd Kap Anm Rn Az Ziff Aufl S ",
    [HT_WORDS_MAYBE_LAST] =
        " Inc Corp Co Cos Ltd Bros Pty Plc Jr Sr Esq St Ave Blvd Rd Hwy dept univ assn assoc govt natl intl inst"
        " Jan Feb Aug Sep Sept Oct Okt Nov Dec Dez Tue Tues Thu Thur Thurs Fri"
        " Ala Ariz Calif Colo Conn Fla Ga Ill Ind Kan Ky La Md Mass Mich Minn Mo Mont Neb Nev Okla Ore Pa Tenn Tex Va"
        " Vt Wis Wyo Ont Sec Secy Adv Ch Th PVT LTD INC"
        " etc al ibid ed eds resp fig figs eq eqs eqn ref refs suppl sp spp ssp subsp var cv pv bv str gen nov"
        " ser sv aff agg fam subg syn auct emend comb Utd Atl Dep Mfg Bhd Sdn Pte Hldgs Grp Svcs Bldg Hts Twp Pkwy Sq"
        " Hosp Coll Assn Fed Dist Div Comm Mgmt Tech Pharm Elec Amer Sta Sto Gral"
        " Biol Chem Mol Biochem Biophys Immunol Virol Proc Acad Sci Exp Clin Res Commun Eur Int Am Phys Lett Med"
        " Ph.D B.Sc M.Sc usw Mio Mill Mrd Tsd Jh Jhd Chr Str Hrsg Hg Abb ff Pkt Std Fa Ausg bearb med rer nat phil jur ",
    [HT_WORDS_UNITS] = " min mins sec hr hrs h wk wks mo yr yrs wt mol vol conc temp lb lbs oz ft sq mg kg ml no ",
    [HT_WORDS_OPENERS] =
        " A An The This That These Those There Here It Its He She They We You I His Her Their Our My Your"
        " In On At As By For From To Of With Without Within After Before During Since Until Upon Under Over Among"
        " Between Through Despite Unlike According Based Using Following Given Taken Compared Together Like"
        " And But Or So Yet If When While Whereas Where Although Though Because Once Unless Whether"
        " However Thus Therefore Hence Moreover Furthermore Further Also Instead Meanwhile Nevertheless Nonetheless"
        " Indeed Finally Then Now Still Today Yesterday Later Earlier Last Next First Second Overall Only Even"
        " What Which Who Why How Is Are Was Were Does Did Has Have Not No Yes Please Let"
        " All Both Each Every Some Many Most Much More Several Few Such Other Others Another Any None Neither"
        " One Two Three Four Five Six Mr Mrs Ms Results Methods Conclusion Conclusions Patients Cells Data"
        " Rats Mice Values Subjects Officials Witnesses Analysts Researchers Critics"
        " Der Die Das Den Dem Des Ein Eine Einer Einen Einem Er Sie Es Wir Ich Ihr Ihre Sein Seine Dies Diese Dieser"
        " Dieses Im Am Auf Aus Bei Beim Mit Nach Seit Vor Zu Zum Zur Für Um Über Unter Durch Ab Bis Laut Trotz Wegen"
        " Während Neben Und Aber Oder Doch Denn Als Wenn Weil Da Dass Ob Obwohl Wie Wer Wo Warum Auch Dabei Damit Dann"
        " Danach Daher Dazu Dafür Davon Deshalb Dort Hier Heute Jetzt Nun Nur Noch Schon Nicht Zudem Außerdem"
        " Allerdings Jedoch Bereits Alle Viele Man Später Insgesamt ",
    [HT_WORDS_BEFORE_LETTER] =
        " vitamin hepatitis influenza kinase kappa protein factor cyclin type class group phase stage grade complex"
        " site region figure table appendix annex plan series section part model war domain subunit"
        " chain box exon isoform subtype serotype genotype strain compound element fragment panel day degrees ",
    [HT_WORDS_BEFORE_ORDINAL] =
        " am im vom zum zur beim ins der die das dem den des ein eine einem einen einer sein seine seinem seinen seiner"
        " seines ihr ihre ihrem ihren ihrer ihres jeder jeden jedem jedes ab bis seit zwischen frühen späten ",
    [HT_WORDS_AFTER_ORDINAL] =
        " Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember"
        " Jahrhundert Jahrhunderts Jh Jahrtausend Platz Rang"
        " Minute Spieltag Liga Bundesliga Klasse Auflage Geburtstag Lebensjahr Weltkrieg Mal Runde FC ",
    [HT_WORDS_EXCLAIMED] = " Yahoo Jeopardy Wham Yum E ",
    [HT_WORDS_BEFORE_HYPHEN] =
        " alpha beta gamma delta kappa non self well wild half cis Coca Saint high low single double two three"
        " twenty thirty forty fifty sixty seventy eighty ninety first second third small short open full left right"
        " dose time age cost case cell drug cross follow ",
    [HT_WORDS_AFTER_HYPHEN] =
        " alpha beta gamma delta kappa kappaB like type specific dependent independent induced inducible mediated"
        " related associated derived based binding activated stimulated regulated treated infected linked coupled"
        " positive negative deficient resistant sensitive responsive containing producing expressing converting"
        " presenting stimulating activating transfected inflammatory terminal cell cells free term risk dose"
        " up five seven eight onset level rich assisted only acting treatment drug reported guided effect adjusted"
        " grade stage dominant exposed enhanced weighted century month week years hospital effective sharing"
        " year old born owned backed led run controlled speaking ",
    [HT_WORDS_CONJUNCTIONS] = " and or nor to versus vs und oder bzw sowie bis ",
    [HT_WORDS_BEFORE_SUPERSCRIPT] =
        " m km dm cm mm µm μm um nm ft yd mi in inch sec sp chi eta Lewis"
        " Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val pSer pThr pTyr ",
    [HT_WORDS_ISOTOPES] =
        " H1 H2 H3 He3 C11 C12 C13 C14 N13 N15 O15 O17 O18 F18 F19 Na22 Na23 Na24 P31 P32 P33 S35 Cl36 K40 K42 Ca45"
        " Cr51 Fe55 Fe59 Co57 Co60 Cu64 Zn65 Ga67 Ga68 Se75 Rb82 Rb86 Sr89 Sr90 Zr89 Y90 Tc99 In111 I123 I124 I125 I131"
        " Xe133 Cs137 Lu177 Ir192 Au198 Tl201 Ra223 Ra226 U235 U238 Pu239 carbon11 carbon13 carbon14 fluorine18"
        " cobalt60 gallium67 gallium68 yttrium90 technetium99 indium111 iodine123 iodine125 iodine131 lutetium177"
        " thallium201 radium223 uranium235 ",
    [HT_WORDS_DOMAINS] = " com org net edu gov mil int info biz news io ai app dev co ly me tv fm gl gg be to rs ms ws"
                         " eu uk us ca au nz ie in za de at ch fr it es pt br nl se no dk fi pl cz ru ua cn jp kr ",
};

static char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

bool ht_is_listed(ht_word_list list, ht_string word) {
    if (word.length == 0 || word.length > LONGEST_ENTRY) {
        return false;
    }
    char entry[LONGEST_ENTRY + 3] = " ";
    memcpy(entry + 1, word.data, word.length);
    entry[word.length + 1] = ' ';
    if (strstr(LISTS[list], entry)) {
        return true;
    }
    if (word.length >= SHORTEST_IN_CAPITALS && lower(entry[2]) != entry[2]) {
        for (size_t i = 2; i <= word.length; i++) {
            entry[i] = lower(entry[i]);
        }
        if (strstr(LISTS[list], entry)) {
            return true;
        }
    }
    /* One capital is an initial or a label, whatever its lower case stands for. */
    if (word.length == 1 || lower(entry[1]) == entry[1]) {
        return false;
    }
    entry[1] = lower(entry[1]);
    return strstr(LISTS[list], entry) != NULL;
}
