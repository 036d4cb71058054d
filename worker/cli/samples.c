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
    return has_type(model, "PER") ? NEWS : has_type(model, "disease") ? MEDICINE : BIOLOGY;
}
