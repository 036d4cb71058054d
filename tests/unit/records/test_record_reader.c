/* What the reader picks from a record. The records are JSON, with ' for ". */
#include "tests/unit/records/harness.h"

static void check_json(harness *test, const char *text, const char *wanted, int line) {
    buffer json = {0};
    append_json(&json, text);
    check_outcome(test, (record_message){.value = {json.data, json.length}}, wanted, __FILE__, line);
    buffer_free(&json);
}

#define assert_json(test, text, wanted) check_json(test, text, wanted, __LINE__)

static void tokens_win_over_text(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_json(test, "{'id':'a','tokens':['IL-2','','a gene'],'text':'no'}", "#a tokens=IL-2||a gene");
    assert_json(test, "{'tokens':[],'text':null}", "- tokens=");
    assert_json(test, "{'tokens':null,'text':'yes'}", "- text=yes");
    assert_json(test, "{'text':'first','text':'last'}", "- text=last");
    harness_free(test);

    test = harness_new(NULL, SETTINGS("input.text=text"));
    assert_json(test, "{'tokens':['no'],'text':'yes'}", "- text=yes");
    harness_free(test);

    test = harness_new(NULL, SETTINGS("input.text=body", "input.tokens=words[].form"));
    assert_json(test, "{'words':[{'form':'a'},{'form':'b'}],'body':'no'}", "- words[].form=a|b");
    assert_json(test, "{'words':[{'form':'a'},{}]}", "- wrong_type: words[].form holds a null*");
    assert_json(test, "{'body':'yes'}", "- body=yes");
    harness_free(test);
}

static void tokens_that_are_none_do_not_hide_the_text(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_json(test, "{'tokens':[],'text':'yes'}", "- text=yes");
    assert_json(test, "{'tokens':412,'text':'yes'}", "- text=yes");
    assert_json(test, "{'tokens':['a',101],'text':'yes'}", "- text=yes");
    assert_json(test, "{'tokens':{'in':3},'text':'yes'}", "- text=yes");
    assert_false(test->input.record.tokens);
    harness_free(test);

    test = harness_new(NULL, SETTINGS("input.tokens=tokens"));
    assert_json(test, "{'tokens':412,'text':'no'}", "- wrong_type: tokens * a number*");
    harness_free(test);
}

static void filters_pick_items(void **state) {
    (void)state;
    harness *test =
        harness_new(NULL, SETTINGS("input.text=b[role=text].v,c[m.k!=x|y*]. v", "input.where=t[k=l].v|lang=en*"));
    assert_json(test, "{'lang':'en-GB','b':[{'role':'html','v':'no'},{'role':'text','v':'A'}]}", "- b[1].v=A");
    assert_json(test, "{'t':[{'k':'l','v':'en'}],'b':{'role':'text','v':'A'}}", "- b.v=A");
    assert_json(test, "{'lang':'en','c':[{'m':{'k':'yes'},' v':'no'},{' v':'C'}]}", "- c[1]. v=C");
    assert_json(test, "{'lang':'en','b':[{'role':'html','v':'no'}]}", "-");
    assert_json(test, "{'lang':'den','t':[{'k':'m','v':'en'}],'b':[]}", "skipped");
    harness_free(test);

    test = harness_new(NULL, SETTINGS("input.where=a=x\\*|'y*'|n*"));
    assert_json(test, "{'a':'x*','text':''}", "- text=");
    assert_json(test, "{'a':'xx','text':''}", "skipped");
    assert_json(test, "{'a':'yy','text':''}", "skipped");
    assert_json(test, "{'text':''}", "skipped");
    harness_free(test);
}

static void paths_go_on_into_json_and_flat_names(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("input.id=after.id", "input.text=after.text,p[]"));
    assert_json(test, "{'after':' {\\'id\\':7,\\'text\\':\\'a\\\\nb\\'}'}", "#7 after.text=a\nb");
    assert_json(test, "{'p':'[\\'A\\',\\'B\\']'}", "- p[0]=A p[1]=B");
    assert_json(test, "{'p':'[1]'}", "- p=[1]");
    assert_json(test, "{'after':'{broken'}", "- missing_field: *");
    assert_json(test, "{'after.id':1,'after.text':'flat'}", "#1 after.text=flat");
    harness_free(test);
}

static void each_item_is_read_by_the_path_that_fits_it(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("input.text=t,t[].#text"));
    assert_json(test, "{'t':'A'}", "- t=A");
    assert_int_equal(test->input.miss_count, 0);
    assert_json(test, "{'t':{'@l':'x','#text':'A'}}", "- t.#text=A");
    assert_json(test, "{'t':['A',{'#text':'B'}]}", "- t[0]=A t[1].#text=B");
    assert_json(test, "{'t':7}", "- wrong_type: *");
    harness_free(test);
}

static void a_deletion_needs_an_id_and_no_text(void **state) {
    (void)state;
    harness *test =
        harness_new(NULL, SETTINGS("input.delete_where=op=d,sure=true", "input.where=lang=en", "input.id=ids[]"));
    assert_json(test, "{'op':'d','sure':true,'ids':7,'text':5}", "#7 deleted");
    assert_json(test, "{'op':'d','ids':7,'lang':'en','text':'a'}", "#7 text=a");
    assert_message(test, "#k deleted", BYTES("{\"op\":\"d\",\"sure\":true}"), .key = BYTES("k"));
    assert_json(test, "{'op':'d','sure':true}", "- missing_field: *input.delete_where*input.id*");
    assert_json(test, "{'op':'d','sure':true,'ids':[1,2]}", "#1 wrong_type: *several ids*");
    harness_free(test);
}

static void null_is_empty_and_missing_is_an_error(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_json(test, "{'id':'n','text':null}", "#n");
    assert_json(test, "{'id':NaN,'text':NaN}", "-");
    assert_json(test, "{'id':Infinity,'text':''}", "- text=");
    assert_json(test, "{'tokens':null}", "-");
    assert_json(test, "{'text':''}", "- text=");
    assert_json(test, "{}", "- missing_field: *its fields: none");
    assert_json(test, "{'id':1,'body':'secret','after':{'title':'secret'},'parts':[{'p':1}]}",
                "#1 missing_field: the record has no field \"tokens\" (input.tokens) or \"text\" (input.text); "
                "its fields: id, body, after.title, parts[].p");
    assert_json(test, "{'a\\u001b[2J\\n':1}", "- missing_field: *its fields: a\\*[2J\\*");
    harness_free(test);
}

static void a_long_list_of_fields_is_shortened(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    buffer members = {0}, json = {0};
    for (int i = 0; i < 200; i++) {
        buffer_printf(&members, "'é%d':0,", i);
    }
    buffer_printf(&json, "{'wide':{%s'z':0},'last':0}", buffer_text(&members));
    assert_json(test, buffer_text(&json), "*its fields: wide, last");
    buffer_clear(&json);
    buffer_printf(&json, "{%s'z':0}", buffer_text(&members));
    assert_json(test, buffer_text(&json), "*its fields: é0, é1, *, ...");
    buffer_free(&members);
    buffer_free(&json);
    harness_free(test);
}

static void wrong_types_are_named(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_json(test, "{'id':'a','text':5}", "#a wrong_type: text is a number, and input.text needs a string");
    assert_json(test, "{'text':Infinity}", "- wrong_type: text is a number*");
    assert_json(test, "{'text':{'string':'x'}}", "- wrong_type: text is an object*its fields: string");
    assert_json(test, "{'text':['a',true]}", "- wrong_type: text[1] is a boolean*");
    assert_json(test, "{'tokens':'a b'}", "- wrong_type: tokens is a string, and input.tokens needs an array*");
    assert_json(test, "{'tokens':['a',1]}", "- wrong_type: tokens * a number*");
    assert_json(test, "{'tokens':['a',null]}", "- wrong_type: tokens holds a null*");
    assert_json(test, "{'tokens':[['a']]}", "- wrong_type: tokens * an array*");
    assert_json(test, "[{'text':'a'}]", "- wrong_type: the record is an array, not an object*");
    harness_free(test);
}

static void paths_cross_arrays(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("input.text=h[1].v,p[].text,abstract.text,a\\.b"));
    assert_json(test, "{'a.b':'D','p':[{'text':'A'},{'text':null},{},{'text':'B'}],'h':[{'v':'no'},{'v':'H'}]}",
                "- h[1].v=H p[0].text=A p[3].text=B a\\.b=D");
    assert_json(test, "{'abstract':[{'text':'A'},{'text':['B',null,'C']}]}",
                "- abstract[0].text=A abstract[1].text[0]=B abstract[1].text[2]=C");
    assert_json(test, "{'p':{'text':'only'}}", "- p.text=only");
    assert_json(test, "{'abstract':null}", "-");
    assert_json(test, "{'p':[]}", "-");
    assert_json(test, "{'h':[{'v':'no'}]}", "-");
    assert_json(test, "{'p':[{'txt':'A'}],'abstract':'flat','a':{'b':'no'}}", "- missing_field: *");
    harness_free(test);
}

static void ids_come_from_the_record_or_else_the_key(void **state) {
    (void)state;
    harness *test = harness_new(NULL, NULL);
    assert_json(test, "{'id':12345678901234567890123,'text':'a'}", "#12345678901234567890123 text=a");
    assert_json(test, "{'id':'','text':'a'}", "# text=a");
    assert_json(test, "{'id':{ '$oid' : '5f' },'text':'a'}", "#{\"$oid\":\"5f\"} text=a");
    assert_message(test, "#own text=a", BYTES("{\"id\":\"own\",\"text\":\"a\"}"), .key = BYTES("key"));
    assert_message(test, "#kéy text=a", BYTES("{\"id\":null,\"text\":\"a\"}"), .key = BYTES("kéy"));
    assert_message(test, "#key unknown_format*", BYTES("hello"), .key = BYTES("key"));
    assert_message(test, "- text=a", BYTES("{\"text\":\"a\"}"), .key = BYTES("\xff\xfe"));
    assert_message(test, "- text=a", BYTES("{\"text\":\"a\"}"), .key = BYTES("\0\0\0\0\0\0\0\7"));
    harness_free(test);

    test = harness_new("{\"type\":\"record\",\"name\":\"Key\",\"fields\":[{\"name\":\"n\",\"type\":\"long\"}]}", NULL);
    const ht_string record = BYTES(JSON_FRAME "{\"text\":\"a\"}");
    assert_message(test, "#21 text=a", record, .key = BYTES(FRAME "\x2a"));
    assert_message(test, "waiting", record, .key = BYTES(WAITING_FRAME "\x2a"));
    assert_message(test, "- text=a", record, .key = BYTES("\0\0\0\0\x09\x2a"));
    harness_free(test);
}

static void conditions_skip_records(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("input.where=lang = en|de,op!=d,meta.gone!=true"));
    assert_json(test, "{'lang':'en','text':'a'}", "- text=a");
    assert_json(test, "{'lang':['fr','de'],'op':'c','meta':{'gone':false},'text':'a'}", "- text=a");
    assert_json(test, "{'lang':'eng','text':'a'}", "skipped");
    assert_json(test, "{'text':'a'}", "skipped");
    assert_json(test, "{'lang':'en','op':'d'}", "skipped");
    assert_json(test, "{'lang':'en','meta':[{},{'gone':true}],'text':'a'}", "skipped");
    harness_free(test);

    test = harness_new(NULL, SETTINGS("input.where=after!=null,n==7,s='a\\|b'|"));
    assert_json(test, "{'after':{},'n':7,'s':'a|b','text':'a'}", "- text=a");
    assert_json(test, "{'after':0,'n':'7','s':'','text':'a'}", "- text=a");
    assert_json(test, "{'after':{},'n':7,'s':'a','text':'a'}", "skipped");
    assert_json(test, "{'after':null,'n':7,'s':'','text':'a'}", "skipped");
    assert_json(test, "{'n':7,'s':'','text':'a'}", "skipped");
    harness_free(test);
}

static void copies_are_strings_by_concrete_path(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("output.copy=url,n,tags,by[].name,none,absent"));
    assert_json(test, "{'text':'a','url':'x\\/y','n':1.50,'tags':['a', 2],'by':[{'name':'A'},{'name':''}],'none':null}",
                "- text=a +url=x/y +n=1.50 +tags=[\"a\",2] +by[0].name=A +by[1].name=");
    harness_free(test);
}

static void plain_text_is_the_field_text(void **state) {
    (void)state;
    harness *test = harness_new(NULL, SETTINGS("input.format=text", "input.text=ignored", "output.copy=text"));
    assert_message(test, "#k text={a@b +text={a@b", BYTES("{a\0b"), .key = BYTES("k"));
    assert_outcome(test, "", "- text= +text=");
    assert_outcome(test, "caf\xe9", "- invalid_utf8: invalid UTF-8 at byte 3*");
    harness_free(test);
}

static void wrong_settings_are_refused_by_key(void **state) {
    (void)state;
    static const char *const wrong[] = {"input.text=a..b",
                                        "input.text=a[",
                                        "input.text=a[x]",
                                        "input.text=a[]b",
                                        "input.text=a[b=c",
                                        "input.text=a[b=c][0]",
                                        "input.delete_where=op",
                                        "input.optional=a..b",
                                        "input.id=.a",
                                        "input.id=a\\",
                                        "input.tokens=a[-1]",
                                        "output.copy=a,a",
                                        "input.where=lang",
                                        "input.where==en",
                                        "input.where=n>=1",
                                        "input.where=!=1",
                                        "input.schema=/no/such/file",
                                        "output.merge_field=headtail"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        const failure error = refusal_of(SETTINGS(wrong[i]));
        assert_memory_equal(error.message, wrong[i], strcspn(wrong[i], "="));
    }
    assert_non_null(strstr(refusal_of(SETTINGS("input.text=", "input.tokens=")).message, "nothing to read"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_win_over_text),
        cmocka_unit_test(tokens_that_are_none_do_not_hide_the_text),
        cmocka_unit_test(filters_pick_items),
        cmocka_unit_test(paths_go_on_into_json_and_flat_names),
        cmocka_unit_test(each_item_is_read_by_the_path_that_fits_it),
        cmocka_unit_test(a_deletion_needs_an_id_and_no_text),
        cmocka_unit_test(null_is_empty_and_missing_is_an_error),
        cmocka_unit_test(a_long_list_of_fields_is_shortened),
        cmocka_unit_test(wrong_types_are_named),
        cmocka_unit_test(paths_cross_arrays),
        cmocka_unit_test(ids_come_from_the_record_or_else_the_key),
        cmocka_unit_test(conditions_skip_records),
        cmocka_unit_test(copies_are_strings_by_concrete_path),
        cmocka_unit_test(plain_text_is_the_field_text),
        cmocka_unit_test(wrong_settings_are_refused_by_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
