add_library(ht_tokenizers STATIC
  added_tokens.c bpe.c normalizer.c tokenizer.c unigram.c vocabulary.c wordpiece.c words.c)
target_link_libraries(ht_tokenizers PUBLIC ht_text)
