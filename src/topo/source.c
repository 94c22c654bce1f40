/* Other machines: XML files and synthetic descriptions. hwloc answers every fault in them with
 * EINVAL, so the likely ones are looked for here. */
#include "core/base/text.h"
#include "topo/adapter.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXAMPLE "as in \"pack:2 numa:1 core:4 pu:2\""

enum {
    XML_MIB_MAX = 64,
    XML_VERSION_USUAL = 2,
    XML_VERSION_MAX = 3 /* which hwloc reads from 2.10 on */
};

/* Takes the result of setting a source, before which errno was 0. -EINVAL is left to explain. */
static int load(hwloc_topology_t hwloc, int setting, struct fabosd_error *err)
{
    if (setting == 0 && hwloc_topology_load(hwloc) == 0)
        return 0;
    return errno == ENOMEM ? FABOSD__NO_MEMORY(err) : -EINVAL;
}

/* ---- XML ---- */

/* hwloc's own parser stumbles over a BOM, leading blank lines and CRLF. Returns the new length. */
static size_t tidy(char *xml)
{
    char *to = xml;
    for (const char *from = xml + fabosd__value_start(xml); *from != '\0'; from++) {
        if (*from != '\r')
            *to++ = *from;
    }
    *to = '\0';
    return (size_t)(to - xml);
}

static long version_of(const char *xml)
{
    static const char versioned[] = "<topology version=\"";
    const char *root = strstr(xml, versioned);
    return root != NULL ? strtol(root + sizeof versioned - 1, NULL, 10) : 1;
}

static int refuse_version(long version, const char *path, struct fabosd_error *err)
{
    return FABOSD__FAIL(err, -ENOTSUP, 0,
                        "%.120s is too new: it has XML version %ld, and this hwloc refuses it; "
                        "write it with lstopo --export-xml-flags v%d",
                        path, version, XML_VERSION_USUAL);
}

static int check_xml(const char *xml, const char *path, struct fabosd_error *err)
{
    const char *root = strstr(xml, "<topology");
    if (*xml == '\0')
        return FABOSD__FAIL(err, -EINVAL, 0, "%.120s is empty", path);
    if (root == NULL)
        return FABOSD__FAIL(
            err, -EINVAL, 0,
            "%.120s is cut short or is not hwloc XML: write one with lstopo FILE.xml", path);
    if (version_of(root) > XML_VERSION_MAX)
        return refuse_version(version_of(root), path, err);
    if (strstr(root, "</topology>") == NULL)
        return FABOSD__FAIL(err, -EINVAL, 0, "%.120s is cut short: it ends before </topology>",
                            path);
    return 0;
}

/* From 2.10 on, hwloc takes the last byte for a NUL and drops it. Before, it hands that byte to
 * libxml2, which from 2.12 on refuses a NUL. A line end in its place suits both. */
static int load_xml(hwloc_topology_t hwloc, char *xml, size_t length, const char *path,
                    struct fabosd_error *err)
{
    const long version = version_of(xml);
    xml[length] = '\n';
    errno = 0;
    const int rc = load(hwloc, hwloc_topology_set_xmlbuffer(hwloc, xml, (int)length + 1), err);
    if (rc != -EINVAL)
        return rc;
    if (version > XML_VERSION_USUAL)
        return refuse_version(version, path, err);
    return FABOSD__FAIL(err, -EINVAL, 0,
                        "%.120s is damaged: hwloc refuses it, and HWLOC_XML_VERBOSE=1 shows why",
                        path);
}

static int load_file(hwloc_topology_t hwloc, const char *path, struct fabosd_error *err)
{
    char *xml = NULL;
    const ssize_t size = fabosd_file_load(&xml, NULL, path, (size_t)XML_MIB_MAX << 20);
    if (size == -EFBIG)
        return FABOSD__FAIL(err, -EFBIG, 0, "%.120s is larger than %d MiB", path, XML_MIB_MAX);
    if (size < 0)
        return FABOSD__FAIL(err, (int)size, 0, "cannot read %.120s: %s", path,
                            fabosd__cause((int)size).text);

    const size_t length = tidy(xml);
    int rc = check_xml(xml, path, err);
    if (rc == 0)
        rc = load_xml(hwloc, xml, length, path, err);
    free(xml);
    return rc;
}

/* ---- Descriptions ---- */

/* Skips white space, "(attributes)" and "[attached memory]". */
static const char *next_level(const char *at)
{
    for (at += strspn(at, FABOSD__SPACE); *at == '(' || *at == '[';
         at += strspn(at, FABOSD__SPACE)) {
        const char *end = strchr(at, *at == '(' ? ')' : ']');
        if (end == NULL)
            break;
        at = end + 1;
    }
    return at;
}

static bool names_type(const char *word)
{
    hwloc_obj_type_t type;
    return hwloc_type_sscanf(word, &type, NULL, 0) == 0 || strncmp(word, "Tile", 4) == 0 ||
           strncmp(word, "Module", 6) == 0;
}

/* Also bounds the size, since hwloc would set about building any number of objects. */
static int check_description(const char *text, struct fabosd_error *err)
{
    unsigned long cpus = 1;
    for (const char *at = next_level(text); *at != '\0';) {
        const size_t offset = (size_t)(at - text);
        const size_t word = strcspn(at, ":" FABOSD__SPACE);
        if (*at < '0' || *at > '9') {
            if (at[word] != ':' || !names_type(at))
                return FABOSD__FAIL(err, -EINVAL, offset,
                                    "bad topology description: expected TYPE:COUNT, " EXAMPLE
                                    ", but found \"%.*s\"",
                                    word < 40 ? (int)word : 40, at);
            at += word + 1;
        }
        char *end = NULL;
        const long count = strtol(at, &end, 0);
        if (count <= 0)
            return FABOSD__FAIL(err, -EINVAL, (size_t)(at - text),
                                "bad topology description: expected a count from 1 up, " EXAMPLE);
        if ((unsigned long)count > FABOSD_CPU_MAX / cpus)
            return FABOSD__FAIL(err, -ERANGE, offset,
                                "the topology description has more than %d CPUs", FABOSD_CPU_MAX);
        cpus *= (unsigned long)count;
        at = next_level(end);
    }
    return 0;
}

static int load_description(hwloc_topology_t hwloc, const char *text, struct fabosd_error *err)
{
    int rc = check_description(text, err);
    errno = 0;
    if (rc == 0 && (rc = load(hwloc, hwloc_topology_set_synthetic(hwloc, text), err)) == -EINVAL)
        return FABOSD__FAIL(
            err, -EINVAL, 0,
            "bad topology description: name each level once and end with pu, " EXAMPLE
            "; HWLOC_SYNTHETIC_VERBOSE=1 shows hwloc's reason");
    return rc;
}

static bool is_file(const char *source)
{
    const char *suffix = strrchr(source, '.');
    return strchr(source, '/') != NULL ||
           (suffix != NULL && fabosd__compare_folded(suffix, ".xml", SIZE_MAX) == 0) ||
           access(source, F_OK) == 0;
}

int fabosd__hwloc_load_source(hwloc_topology_t hwloc, const char *source, struct fabosd_error *err)
{
    const size_t length = strlen(source);
    if (strspn(source, FABOSD__SPACE) == length)
        return FABOSD__FAIL(err, -EINVAL, 0,
                            "the topology is empty: give an XML file or a description, " EXAMPLE);
    /* A lone word is more likely a mistyped file name than a description. */
    if (is_file(source) ||
        (strpbrk(source, ":" FABOSD__SPACE) == NULL && (*source < '0' || *source > '9')))
        return load_file(hwloc, source, err);
    return load_description(hwloc, source, err);
}
