#include "worker/cli/samples.h"

#include <string.h>

static const char *const BIOLOGY[] = {
    "The IL-2 receptor alpha gene is induced in activated T cells.",
    "NF-kappa B binding sites in the HIV-1 long terminal repeat respond to TNF-alpha.",
    "Jurkat cells transfected with the IL-4 promoter contained little GATA-3 mRNA.",
    "Glucocorticoid receptor mRNA fell in CD4+ T lymphocytes, but not in monocytes.",
    NULL,
};

static const char *const MEDICINE[] = {
    "Cyclosporine blocks the IL-2 gene in T cells, but its long use causes hypertension and renal failure.",
    "In patients with rheumatoid arthritis, methotrexate lowered TNF-α mRNA in peripheral blood monocytes.",
    "Doxorubicin-induced cardiomyopathy was milder after dexrazoxane. NF-κB binding sites in the IL-6 promoter "
    "were not needed.",
    NULL,
};

static const char *const NEWS[] = {
    "The Bank of England left its rate unchanged on Thursday, and shares rose in London.",
    "Maria Okafor, who teaches at the University of California, will advise the New York Stock Exchange.",
    "NAIROBI (Reuters) - Kenya Airways will fly to Toronto from May. Air Canada declined to comment.",
    NULL,
};

static const char *const GERMAN[] = {
    "Der FC Bayern München spielt am Samstag gegen Borussia Dortmund.",
    "Katharina Lindner lehrt an der Universität Hamburg und berät die Deutsche Bahn.",
    "Vom Flughafen Frankfurt reiste die Delegation der Europäischen Union weiter nach Wien.",
    NULL,
};

const char sample_dictionary[] = "id,name,type,synonyms\n"
                                 "NCBIGene:3558,IL2,gene,interleukin 2\n"
                                 "NCBIGene:3559,IL2RA,gene,IL-2 receptor alpha\n"
                                 "NCBIGene:3565,IL4,gene,interleukin 4\n"
                                 "NCBIGene:2908,NR3C1,gene,glucocorticoid receptor\n"
                                 "NCBIGene:7124,TNF,gene,TNF-alpha\n"
                                 "MESH:D016572,Cyclosporine,chemical,\n"
                                 "MESH:D004317,Doxorubicin,chemical,\n"
                                 "MESH:D001172,\"Arthritis, Rheumatoid\",disease,\n"
                                 "MESH:D051437,Renal Insufficiency,disease,Kidney Failure\n"
                                 "GeoNames:2643743,London,LOC,\n"
                                 "GeoNames:184745,Nairobi,LOC,\n"
                                 "GeoNames:192950,Kenya,LOC,\n"
                                 "GeoNames:2911298,Hamburg,LOC,\n"
                                 "GeoNames:2761369,Vienna,LOC,Wien\n";

const char sample_watch_list[] = "id,name,type\n"
                                 "NCBIGene:2625,GATA3,gene\n"
                                 "MESH:D008727,Methotrexate,chemical\n"
                                 "TSX:AC,Air Canada,ORG\n"
                                 "rail:DB,Deutsche Bahn,ORG\n";

static bool has_type(const ht_model_info *model, const char *type) {
    for (size_t i = 0; i < model->type_count; i++) {
        if (strcasecmp(model->types[i], type) == 0) {
            return true;
        }
    }
    return false;
}

const char *const *samples_for(const ht_model_info *model) {
    if (strcasestr(model->name, "germ")) {
        return GERMAN;
    }
    if (has_type(model, "PER")) {
        return NEWS;
    }
    return has_type(model, "disease") ? MEDICINE : BIOLOGY;
}
