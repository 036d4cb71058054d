#include "engine/link/rules/formulas.h"

#include "engine/base/strings.h"
#include "engine/text/scan.h"

#include <stdio.h>

enum { MAX_FORMULA_BYTES = 24 };

/* In each table, an entry is "|FORMULA=name". */

static const char CATIONS[] =
    "|Li=lithium|Be=beryllium|Na=sodium|Mg=magnesium|Al=aluminum|Si=silicon|K=potassium|Ca=calcium|Sc=scandium"
    "|Ti=titanium|Cr=chromium|Mn=manganese|Fe=iron|Co=cobalt|Ni=nickel|Cu=copper|Zn=zinc|Ga=gallium|Ge=germanium"
    "|As=arsenic|Se=selenium|Rb=rubidium|Sr=strontium|Zr=zirconium|Nb=niobium|Mo=molybdenum|Tc=technetium"
    "|Ru=ruthenium|Rh=rhodium|Pd=palladium|Ag=silver|Cd=cadmium|In=indium|Sn=tin|Sb=antimony|Te=tellurium|Cs=cesium"
    "|Ba=barium|La=lanthanum|Ce=cerium|Nd=neodymium|Sm=samarium|Eu=europium|Gd=gadolinium|Tb=terbium|Dy=dysprosium"
    "|Er=erbium|Yb=ytterbium|Lu=lutetium|Hf=hafnium|Ta=tantalum|Re=rhenium|Os=osmium|Ir=iridium|Pt=platinum|Au=gold"
    "|Hg=mercury|Tl=thallium|Pb=lead|Bi=bismuth|Ra=radium|Th=thorium|Pu=plutonium|NH4=ammonium|";

static const char ANIONS[] =
    "|F=fluoride|Cl=chloride|Br=bromide|I=iodide|O=oxide|S=sulfide|OH=hydroxide|CN=cyanide|N3=azide|SCN=thiocyanate"
    "|SO4=sulfate|SO3=sulfite|S2O3=thiosulfate|NO3=nitrate|NO2=nitrite|CO3=carbonate|HCO3=bicarbonate|PO4=phosphate"
    "|HPO4=phosphate|H2PO4=phosphate|ClO4=perchlorate|OCl=hypochlorite|ClO=hypochlorite|MnO4=permanganate"
    "|ClO2=chlorite|ClO3=chlorate|BH4=borohydride|OAc=acetate|ONOO=peroxynitrite|O2=superoxide|";

static const char MOLECULES[] =
    "|H=hydrogen|He=helium|B=boron|C=carbon|N=nitrogen|O=oxygen|F=fluorine|Ne=neon|P=phosphorus|S=sulfur|Cl=chlorine"
    "|Ar=argon|Br=bromine|Kr=krypton|I=iodine|Xe=xenon|Rn=radon|H2=hydrogen|N2=nitrogen|O2=oxygen|O3=ozone"
    "|Cl2=chlorine|Br2=bromine|I2=iodine|H2O=water|D2O=deuterium oxide"
    "|1H=hydrogen|2H=deuterium|3H=tritium|13C=carbon-13|14C=carbon-14|15N=nitrogen-15|18F=fluorine-18"
    "|H2O2=hydrogen peroxide|CO=carbon monoxide|CO2=carbon dioxide|NO=nitric oxide|NO2=nitrogen dioxide"
    "|N2O=nitrous oxide|NH3=ammonia|SO2=sulfur dioxide|H2S=hydrogen sulfide|CS2=carbon disulfide"
    "|HCl=hydrochloric acid|HBr=hydrobromic acid|HCN=hydrogen cyanide|HOCl=hypochlorous acid|HNO3=nitric acid"
    "|H2SO4=sulfuric acid|H3PO4=phosphoric acid|H3BO3=boric acid|OH=hydroxyl radical|CH4=methane|C2H4=ethylene"
    "|CHCl3=chloroform|CH2Cl2=methylene chloride|CCl4=carbon tetrachloride|CH3OH=methanol|MeOH=methanol"
    "|C2H5OH=ethanol|EtOH=ethanol|CH3CN=acetonitrile|MeCN=acetonitrile|CH3COOH=acetic acid|AcOH=acetic acid"
    "|HCOOH=formic acid|HCHO=formaldehyde|EtOAc=ethyl acetate|Et2O=diethyl ether|Et3N=triethylamine"
    "|SiO2=silicon dioxide|TiO2=titanium dioxide|MnO2=manganese dioxide|Fe2O3=ferric oxide|Fe3O4=ferrosoferric oxide"
    "|FeCl3=ferric chloride|FeCl2=ferrous chloride|FeSO4=ferrous sulfate|HgCl2=mercuric chloride"
    "|CuCl2=cupric chloride|OsO4=osmium tetroxide|As2O3=arsenic trioxide"
    "|CaClO2=calcium hypochlorite" /* Ca(ClO)2, without its brackets. */
    "|Ala=alanine|Arg=arginine|Asn=asparagine|Asp=aspartic acid|Cys=cysteine|Gln=glutamine|Glu=glutamic acid"
    "|Gly=glycine|His=histidine|Ile=isoleucine|Leu=leucine|Lys=lysine|Met=methionine|Phe=phenylalanine|Pro=proline"
    "|Ser=serine|Thr=threonine|Trp=tryptophan|Tyr=tyrosine|Val=valine|";

/* What the methods of a paper use without defining it, and nearly always in one sense. */
static const char REAGENTS[] =
    "|ACN=acetonitrile|AMP=adenosine monophosphate|BPA=bisphenol A|cGMP=cyclic GMP|CDCl3=chloroform|CHX=cycloheximide"
    "|DCM=methylene chloride|ddH2O=water|dH2O=water|DHA=docosahexaenoic acid|DMF=dimethylformamide"
    "|DPPH=1,1-diphenyl-2-picrylhydrazyl|DTT=dithiothreitol|EdU=5-ethynyl-2'-deoxyuridine|EPA=eicosapentaenoic acid"
    "|MTT=thiazolyl blue|PAHs=polycyclic aromatic hydrocarbons|PDMS=polydimethylsiloxane|PEG=polyethylene glycol"
    "|PEI=polyethyleneimine|PFA=paraformaldehyde|PMA=tetradecanoylphorbol acetate|PMSF=phenylmethylsulfonyl fluoride"
    "|PUFA=polyunsaturated fatty acids|PUFAs=polyunsaturated fatty acids|PVA=polyvinyl alcohol|PVP=povidone"
    "|SCFA=short-chain fatty acids|SCFAs=short-chain fatty acids|SDS=sodium dodecyl sulfate|TFA=trifluoroacetic acid"
    "|THF=tetrahydrofuran|Tris=tromethamine|TTX=tetrodotoxin|";

/* Empty if the table lacks the formula. */
static ht_string find(const char *table, const char *formula, size_t length) {
    char key[MAX_FORMULA_BYTES + 3];
    snprintf(key, sizeof key, "|%.*s=", (int)length, formula);
    const char *entry = strstr(table, key);
    return entry ? (ht_string){entry + length + 2, strcspn(entry + length + 2, "|")} : (ht_string){"", 0};
}

/* The same, but a count or a charge may follow: Cl2 in CaCl2, SO42 in SO42-. */
static ht_string find_counted(const char *table, const char *formula, size_t length) {
    ht_string name = find(table, formula, length);
    if (name.length == 0 && length > 1 && ht_is_digit(formula[length - 1])) {
        name = find(table, formula, length - 1);
    }
    return name;
}

/* ASCII letters and digits alone, with the sign that followed them. */
typedef struct {
    char text[MAX_FORMULA_BYTES];
    size_t length;
    char charge;
    bool bracketed;
} formula;

/* Subscripts and superscripts become plain. 0 for any other character that is not ASCII. */
static char plain_character(uint32_t code) {
    static const struct {
        uint32_t code;
        char plain;
    } RAISED[] = {{0xb2, '2'}, {0xb3, '3'}, {0x207a, '+'}, {0x207b, '-'}, {0x2212, '-'}, {0x2013, '-'}};
    for (size_t i = 0; i < sizeof RAISED / sizeof *RAISED; i++) {
        if (RAISED[i].code == code) {
            return RAISED[i].plain;
        }
    }
    if (code >= 0x2080 && code <= 0x2089) {
        return (char)('0' + code - 0x2080);
    }
    return code < 0x80 ? (char)code : '\0';
}

static bool read_formula(ht_string text, formula *out) {
    *out = (formula){0};
    for (size_t at = 0; at < text.length;) {
        char c = plain_character(ht_utf8_next(text.data, &at));
        bool alphanumeric = ht_is_digit(c) || ht_is_ascii_letter(c);
        if (c == '+' || c == '-') {
            out->charge = c;
        } else if (alphanumeric && !out->charge && out->length + 1 < sizeof out->text) {
            out->text[out->length++] = c;
        } else if (!c || !strchr(" ()[]", c)) {
            return false;
        }
        out->bracketed |= c == '(';
    }
    return out->length > 0;
}

/* An element with its charge or its oxidation state: Ca2+, CrVI, Cu(I). But NaI is a salt, and K2 a vitamin. */
static ht_string find_cation(const formula *ion) {
    size_t length = ion->length;
    while (length > 2 && strchr("IV", ion->text[length - 1])) {
        length--;
    }
    if (length + 1 == ion->length && !ion->bracketed) {
        length++;
    }
    return length > 2 ? find_counted(CATIONS, ion->text, length) : find(CATIONS, ion->text, length);
}

static bool name_salt(const formula *salt, ht_formula_name *name) {
    for (size_t split = 1; split < salt->length; split++) {
        ht_string cation = find_counted(CATIONS, salt->text, split);
        ht_string anion = find_counted(ANIONS, salt->text + split, salt->length - split);
        if (strcmp(salt->text + split, "O2") == 0) {
            anion = ht_string_of("oxide");
        }
        if (cation.length > 0 && anion.length > 0) {
            snprintf(name->text, sizeof name->text, "%.*s %.*s", (int)cation.length, cation.data, (int)anion.length,
                     anion.data);
            return true;
        }
    }
    return false;
}

bool ht_name_formula(ht_string text, ht_formula_name *name) {
    formula read;
    if (!read_formula(text, &read)) {
        return false;
    }
    ht_string found = {0};
    if (read.charge == '-') {
        found = find_counted(ANIONS, read.text, read.length);
    }
    if (found.length == 0) {
        found = find(MOLECULES, read.text, read.length);
    }
    if (found.length == 0) {
        found = find(REAGENTS, read.text, read.length);
    }
    if (found.length == 0) {
        found = find_cation(&read);
    }
    if (found.length == 0) {
        return name_salt(&read, name);
    }
    snprintf(name->text, sizeof name->text, "%.*s", (int)found.length, found.data);
    return true;
}
