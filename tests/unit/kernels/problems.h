/* The problems of the conformance suite. Each sets a rig up with weights, buffers and a program. */
#ifndef HT_TESTS_UNIT_KERNELS_PROBLEMS_H
#define HT_TESTS_UNIT_KERNELS_PROBLEMS_H

#include "tests/unit/kernels/rig.h"

typedef struct {
    int width; /* Of the input. */
    int other; /* A second width. */
    int count; /* Of heads, types or labels. */
    int choice;
} problem_shape;

typedef void (*problem)(rig *self, problem_shape shape);

void problem_embed(rig *self, problem_shape shape);
void problem_linear(rig *self, problem_shape shape);          /* choice: the activation */
void problem_precise_linear(rig *self, problem_shape shape);  /* count: the outputs */
void problem_linear_add_norm(rig *self, problem_shape shape); /* choice: whether the residual is the state */
void problem_attention(rig *self, problem_shape shape);       /* width: a head's; choice: pieces or words */
void problem_pool_words(rig *self, problem_shape shape);      /* choice: the pooling */
/* As in BERT, where only a product reads the result, so that a back end may take a rougher way to it. */
void problem_attention_for_product(rig *self, problem_shape shape);
void problem_gelu_for_product(rig *self, problem_shape shape);
void problem_layer_norm(rig *self, problem_shape shape);
void problem_lstm(rig *self, problem_shape shape);     /* other: the hidden size */
void problem_tag_gaps(rig *self, problem_shape shape); /* choice: whether every path ties */
void problem_link_tails(rig *self, problem_shape shape);
void problem_classify_regions(rig *self, problem_shape shape); /* choice: whether unconnected pairs are kept */
void problem_label_words(rig *self, problem_shape shape);      /* choice: whether only the best is wanted */
/* One layer of BERT, an LSTM and a classifier, with each buffer only in the form that its reader needs. */
void problem_whole_model(rig *self, problem_shape shape);

#endif
