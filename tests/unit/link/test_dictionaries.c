/* Which id a mention gets. The entries are made up. */
#include "tests/unit/engine/scratch.h"
#include "tests/unit/link/harness.h"

#include <unistd.h>

static const char TERMS[] = "id,name,type,synonyms\n"
                            "D:1,\"Diabetes Mellitus, Type 2\",disease,type 2 diabetes\n"
                            "D:2,Hypertension,disease,\n"
                            "D:3,Hodgkin Lymphoma,disease,\n"
                            "D:4,Alzheimer Disease,disease,AD\n"
                            "D:5,Skin Neoplasms,disease,\n"
                            "D:6,Kidney Diseases,disease,\n"
                            "D:7,Breast Neoplasms,disease,\n"
                            "D:8,Acute Liver Failure,disease,\n"
                            "C:1,Acetaminophen,chemical,paracetamol|Tylenol\n"
                            "C:2,Prednisolone,chemical,\n"
                            "C:3,Lead,chemical,\n"
                            "C:4,Sodium Bicarbonate,chemical,\n"
                            "C:5,Calcium,chemical,\n"
                            "C:6,Phenobarbital,chemical,\n"
                            "C:8,Dithiothreitol,chemical,\n"
                            "C:7,Valproic Acid,chemical,\n"
                            "C:9,Sodium Hypochlorite,chemical,\n"
                            "C:10,Sodium Chlorate,chemical,\n"
                            "C:11,Calcium Hypochlorite,chemical,\n"
                            "G:1,IL2,gene,interleukin 2\n"
                            "G:7,CTNNB1,gene,beta-catenin\n"
                            "G:8,CNR1,gene,CB1|cannabinoid receptor 1\n"
                            "G:2,BRCA1,gene,\n"
                            "G:3,BRCA2,gene,\n"
                            "G:4,SQSTM1,gene,p62\n"
                            "G:5,NUP62,gene,p62\n"
                            "G:6,PPARG,gene,\n"
                            "P:1,Ben Okafor,PER,Okafor\n"
                            "U:1,Zorblax Corp.,,\n";

#define TOWN(id, name, country, region, population) \
    id "\t" name "\t" name "\t\t0\t0\tP\tPPL\t" country "\t\t" region "\t\t\t\t" population "\t\t\t\t\n"
#define COUNTRY(code, name, id) code "\t\t\t\t" name "\t\t\t50000000\t\t\t\t\t\t\t\t\t" id "\t\t\n"

static const char *const PLACES[] = {
    TOWN("1", "Paris", "FR", "11", "2000000") TOWN("2", "Paris", "US", "TX", "25000")
        TOWN("3", "Springfield", "US", "TX", "90000") TOWN("5", "Fort Worth", "US", "TX", "900000")
            TOWN("4", "Moscow", "RU", "48", "10000000"),
    "US.TX\tTexas\tTexas\t10\nUS.VT\tVermont\tVermont\t11\nRU.48\tMoscow\tMoscow\t12\n",
    "#ISO\tISO3\n" COUNTRY("FR", "France", "20") COUNTRY("US", "United States", "21") COUNTRY("RU", "Russia", "22"),
    NULL,
};

static void names_match_ever_more_freely(void **state) {
    assert_ids(*state, "{disease TYPE-2 DIABETES} {disease type II diabetes mellitus} {disease skin cancers}",
               "D:1 D:1 D:5");
    assert_ids(*state, "{chemical acetaminophin} {chemical prednisolone acetate} {disease severe hypertension}",
               "C:1 C:2 D:2");
    assert_ids(*state, "{chemical acetamniophen} {chemical acetaminphen} {chemical acetamnphen}", "C:1 C:1 -");
    assert_ids(*state, "{gene PPARγ} {gene hBRCA1} {gene BRCA1/2} {ORG Zorblax}", "G:6 G:2 G:2,G:3 U:1");
}

static void diseases_match_by_their_roots(void **state) {
    assert_ids(*state, "{disease nephropathy} {disease renal impairment} {disease cutaneous carcinoma}", "D:6 D:6 D:5");
    assert_ids(*state, "{disease liver failure} {disease hepatic impairment}", "- -");
}

static void a_list_has_the_ids_of_all_its_items_or_none(void **state) {
    assert_ids(*state, "{disease breast and skin cancer} {chemical paracetamol/prednisolone}", "D:7,D:5 C:1,C:2");
    assert_ids(*state, "{chemical paracetamol/codeine}", "-");
}

static void chemicals_match_by_their_formulas_and_endings(void **state) {
    assert_ids(*state, "{chemical Pb} {chemical NaHCO3} {chemical NaHCO₃} {chemical Ca(2+)} {chemical Pb(II)}",
               "C:3 C:4 C:4 C:5 C:3");
    assert_ids(*state, "{chemical PB} {chemical CA} {chemical NaCl} {chemical CaCl2} {chemical PbI}", "- - - - -");
    assert_ids(*state, "{chemical valproate} {chemical [3H]-prednisolone} {chemical DTT}", "C:7 C:2 C:8");
}

static void a_chlorate_is_no_hypochlorite(void **state) {
    assert_ids(*state, "{chemical NaClO} {chemical NaOCl} {chemical Ca(ClO)2}", "C:9 C:9 C:11");
    assert_ids(*state, "{chemical NaClO3} {chemical NaClO2}", "C:10 -");
}

static void genes_match_by_their_other_spellings(void **state) {
    assert_ids(*state,
               "{gene b-catenin} {gene CB1 cannabinoid receptor} {gene rhIL-2} {gene BRCA1a} {gene BRCA2K3326X}",
               "G:7 G:8 G:1 G:2 G:3");
    assert_ids(*state, "{gene CB1 ligand} {gene IL-2R} {gene IL-21}", "- - -");
}

static void a_short_form_needs_no_definition(void **state) {
    assert_ids(*state, "{chemical Phenobarbital} at 5 mg, so {chemical PB}", "C:6 C:6");
    assert_ids(*state, "{disease Atopic dermatitis} is common, and {disease AD} itches", "- -");
    assert_ids(*state, "{disease acute liver failure} or {disease acute lung fibrosis}: {disease ALF}", "D:8 - -");
}

#define GENE(taxon, id, symbol) taxon "\t" id "\t" symbol "\t-\t-\t-\t-\t-\t-\tprotein-coding\t-\t-\t-\t-\t-\n"

static void genes_go_by_the_species_that_the_record_names(void **state) {
    (void)state;
    ht_dictionary *genes = dictionary_of(
        (const char *const[]){GENE("#tax_id", "GeneID", "Symbol") GENE("10090", "2", "Braf") GENE("9606", "1", "BRAF")
                                  GENE("10116", "3", "Braf") GENE("9606", "4", "MAP2K1"),
                              NULL});
    ht_linker *linker = linker_of(genes, NULL, NULL);
    assert_ids(linker, "{gene Braf} is a kinase", "NCBIGene:1");
    assert_ids(linker, "Mice lack {gene BRAF} and {gene MAP2K1}", "NCBIGene:2 NCBIGene:4");
    assert_ids(linker, "Unlike mice, rats have {gene Braf}, and those rats live", "NCBIGene:3");
    assert_ids(linker, "In mice, human {gene BRAF} replaces murine {gene Braf}", "NCBIGene:1 NCBIGene:2");
    ht_linker_free(linker);
    ht_dictionary_free(genes);
}

static void no_id_is_better_than_a_wrong_one(void **state) {
    assert_ids(*state, "{disease type 1 diabetes mellitus}", "-");
    assert_ids(*state, "{disease hypotension} {disease non-Hodgkin lymphoma} {disease type 1 diabetes}", "- - -");
    assert_ids(*state, "{disease lung cancer} {chemical prednisone} {gene BRCA3} {gene IL-2 receptor} {gene p62}",
               "- - - - -");
}

static void an_entry_links_its_own_type(void **state) {
    assert_ids(*state, "{chemical hypertension} {DNA {protein IL-2} gene} {disease IL-2}", "- G:1 G:1 -");
}

static void the_record_overrules_the_dictionary(void **state) {
    assert_ids(*state, "{disease AD}", "D:4");
    assert_ids(*state, "{disease atopic dermatitis} ({disease AD})", "- -");
    assert_ids(*state, "{gene p62} is also called {gene SQSTM1}", "G:4 G:4");
    assert_ids(*state, "{PER Maria Okafor}, or {PER Okafor}", "- -");
}

static void names_of_one_entry_are_one_concept(void **state) {
    assert_concepts(link_marked(*state, "{chemical paracetamol}, {chemical Tylenol}, {chemical acetaminophen}"),
                    "Acetaminophen/chemical/3=C:1");
}

static void places_go_by_their_neighbours(void **state) {
    (void)state;
    ht_dictionary *places = dictionary_of(PLACES);
    ht_linker *linker = linker_of(places, NULL, NULL);
    assert_ids(linker, "{LOC Paris} and {LOC Moscow}", "GeoNames:1 GeoNames:4");
    assert_ids(linker, "{LOC Ft. Worth}", "GeoNames:5");
    assert_ids(linker, "{LOC Paris} lies in {LOC Texas}", "GeoNames:2 GeoNames:10");
    assert_ids(linker, "{LOC Paris}, {LOC Tex.} is not {LOC Paris}, {LOC France}",
               "GeoNames:2 GeoNames:10 GeoNames:1 GeoNames:20");
    assert_ids(linker, "{LOC Springfield}, {LOC Vermont}", "- GeoNames:11");
    assert_concepts(link_marked(linker, "{LOC U.S.} or {LOC America}"), "United States/LOC/2=GeoNames:21");
    ht_linker_free(linker);
    ht_dictionary_free(places);
}

static void joined_tables_may_have_other_columns(void **state) {
    (void)state;
    ht_dictionary *joined =
        dictionary_of((const char *const[]){"id,name,type\n1,Acme,ORG\nsector,id,name\nmining,2,Globex\n", NULL});
    ht_linker *linker = linker_of(joined, NULL, NULL);
    assert_ids(linker, "{ORG Acme} {ORG Globex}", "1 2");
    ht_linker_free(linker);
    ht_dictionary_free(joined);
}

static void an_id_with_odd_spaces_is_still_watched(void **state) {
    (void)state;
    ht_dictionary *list = dictionary_of((const char *const[]){"id,name\nACM\u00a0US,Acme\nGLX  US,Globex\n", NULL});
    ht_linker *linker = linker_of(NULL, list, NULL);
    assert_concepts(link_marked(linker, "{ORG Acme} {ORG Globex}"), "Acme/ORG/1=ACM US!; Globex/ORG/1=GLX US!");
    ht_linker_free(linker);
    ht_dictionary_free(list);
}

static void a_company_is_found_without_its_legal_form(void **state) {
    (void)state;
    ht_dictionary *list = dictionary_of((const char *const[]){
        "id,name,type\n1,Acme S.A.,ORG\n2,ZB p.l.c.,ORG\n3,The Globex Company,ORG\n4,Initech & Co.,ORG\n"
        "5,Hooli A/S,ORG\n6,Vandelay S.p.A.,\n7,Umbrella U.S.A.,ORG\n8,Lotus Spa,ORG\n9,The Company,ORG\n",
        NULL});
    ht_linker *linker = linker_of(NULL, list, NULL);
    assert_ids(linker, "{ORG Acme} {ORG ZB} {ORG Globex} {ORG Initech} {ORG Hooli} {ORG Vandelay}", "1 2 3 4 5 6");
    assert_ids(linker, "{ORG Globex N.V.} {ORG Initech and Company}", "3 4");
    assert_ids(linker, "{ORG Umbrella} {ORG Umbrella U} {ORG Lotus} {ORG The}", "- - - -");
    ht_linker_free(linker);
    ht_dictionary_free(list);
}

/* In a container, each run has the same thread id. */
static void a_build_that_was_killed_does_not_stop_the_next(void **state) {
    (void)state;
    scratch folder = scratch_new();
    char leftover[64], path[sizeof folder.path + sizeof "/index"];
    snprintf(leftover, sizeof leftover, "index.%d.part", (int)gettid());
    scratch_write(&folder, leftover, "cut short");
    snprintf(path, sizeof path, "%s/index", folder.path);
    ht_dictionary *dictionary = dictionary_of((const char *const[]){TERMS, NULL});
    bool saved = ht_dictionary_save(dictionary, path, NULL);
    ht_dictionary_free(dictionary);
    scratch_remove(&folder);
    assert_true(saved);
}

static ht_dictionary *terms;

static int start(void **state) {
    terms = dictionary_of((const char *const[]){TERMS, NULL});
    *state = linker_of(terms, NULL, NULL);
    return 0;
}

static int stop(void **state) {
    ht_linker_free(*state);
    ht_dictionary_free(terms);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_match_ever_more_freely),
        cmocka_unit_test(no_id_is_better_than_a_wrong_one),
        cmocka_unit_test(an_entry_links_its_own_type),
        cmocka_unit_test(the_record_overrules_the_dictionary),
        cmocka_unit_test(names_of_one_entry_are_one_concept),
        cmocka_unit_test(places_go_by_their_neighbours),
        cmocka_unit_test(diseases_match_by_their_roots),
        cmocka_unit_test(a_list_has_the_ids_of_all_its_items_or_none),
        cmocka_unit_test(chemicals_match_by_their_formulas_and_endings),
        cmocka_unit_test(genes_match_by_their_other_spellings),
        cmocka_unit_test(a_short_form_needs_no_definition),
        cmocka_unit_test(genes_go_by_the_species_that_the_record_names),
        cmocka_unit_test(a_chlorate_is_no_hypochlorite),
        cmocka_unit_test(joined_tables_may_have_other_columns),
        cmocka_unit_test(an_id_with_odd_spaces_is_still_watched),
        cmocka_unit_test(a_build_that_was_killed_does_not_stop_the_next),
        cmocka_unit_test(a_company_is_found_without_its_legal_form),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
