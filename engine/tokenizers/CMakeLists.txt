add_library(ht_tokenizers STATIC tokenizer.c wordpiece.c)
target_link_libraries(ht_tokenizers PUBLIC ht_text)
