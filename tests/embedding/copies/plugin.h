/* What a provider would do with its copy of the library. */
#ifndef TEST_EMBEDDING_PLUGIN_H
#define TEST_EMBEDDING_PLUGIN_H

#include <fabosd.h>

#include <dlfcn.h>

struct plugin {
    const char *(*os_name)(void); /* the text lies in the copy that ran */
    void (*set_logger)(const struct fabosd_logger *logger);
    void (*cause_a_message)(void);
};

extern const struct plugin plugin;

/* Returns NULL after a failure. RTLD_GLOBAL lets each object stand in for the next, if it can. */
static inline const struct plugin *plugin_load(const char *path)
{
    void *object = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    return object == NULL ? NULL : dlsym(object, "plugin");
}

static inline bool in_one_object(const void *a, const void *b)
{
    Dl_info of_a;
    Dl_info of_b;
    return dladdr(a, &of_a) != 0 && dladdr(b, &of_b) != 0 && of_a.dli_fbase == of_b.dli_fbase;
}

#endif
