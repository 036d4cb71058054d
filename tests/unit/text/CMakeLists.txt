foreach(subject utf8 tokenizer sentences markup clean names)
  headtail_test(test_text_${subject} SOURCES test_${subject}.c LIBRARIES ht_tokenizers)
endforeach()
