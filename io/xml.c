/* xml.c: reading XML with libxml2, which is given its bytes and so opens no file or address itself. */
#include "rapidity/xml.h"

#include "rapidity/files.h"
#include "rapidity/libraries.h"

#include <errno.h>
#include <libxml/parser.h>
#include <libxml/uri.h>
#include <libxml/xmlIO.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct rp_xml {
    xmlDoc *tree;
    char *folder, *files[RP_MOST_XML_FILES];
    int file_count;
    int64_t bytes;
    rp_error *error;
};

/* libxml2's loader of entities is one for the process, and takes no argument of ours. */
static rp_xml *being_read;

/* Returns NULL on failure. Release the bytes with free. */
static char *load(rp_xml *self, const char *path, int *size)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        rp_fail(self->error, RP_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    else if (!S_ISREG(facts.st_mode))
        rp_fail(self->error, RP_BAD_INPUT, "%s is not a plain file", path);
    else if (facts.st_size > RP_MOST_XML_BYTES - self->bytes)
        rp_fail(self->error, RP_BAD_INPUT, "%s passes the limit of %d MiB for a file with its entities", path,
                RP_MOST_XML_BYTES >> 20);
    else if (self->file_count == RP_MOST_XML_FILES)
        rp_fail(self->error, RP_BAD_INPUT, "%s passes the limit of %d files", path, RP_MOST_XML_FILES);
    if (self->error->status != RP_OK)
        return NULL;
    *size = (int)facts.st_size;
    self->bytes += *size;
    self->files[self->file_count++] = rp_format("%s", path);
    char *bytes = rp_allocate(*size + 1, 1);
    FILE *stream = fopen(path, "rb");
    if (!stream || fread(bytes, 1, (size_t)*size, stream) != (size_t)*size) {
        rp_fail(self->error, RP_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
        free(bytes);
        bytes = NULL;
    }
    if (stream)
        fclose(stream);
    return bytes;
}

static xmlParserInput *load_entity(const char *address, const char *public_id, xmlParserCtxt *parser)
{
    (void)public_id;
    rp_xml *self = being_read;
    if (address && strncmp(address, "file:///", 8) == 0)
        address += 7;
    if (!address || strstr(address, "://")) {
        rp_fail(self->error, RP_BAD_INPUT, "the entity %.200s is not a local file; copy it next to %s",
                address ? address : "without an address", self->files[0]);
        return NULL;
    }
    char *name = xmlURIUnescapeString(address, 0, NULL);
    const char *given = name ? name : address;
    RP_SCOPED char *path = given[0] == '/' ? rp_format("%s", given) : rp_format("%s/%s", self->folder, given);
    int size = 0;
    RP_SCOPED char *bytes = load(self, path, &size);
    xmlParserInputBuffer *copy =
        bytes ? xmlParserInputBufferCreateMem(bytes, size, XML_CHAR_ENCODING_NONE) : NULL;
    xmlFree(name);
    return copy ? xmlNewIOInputStream(parser, copy, XML_CHAR_ENCODING_NONE) : NULL;
}

/* The first error is the cause. An entity that is not declared would otherwise be left out in silence. */
static void keep_error(void *context, const xmlError *fault)
{
    const rp_xml *self = context;
    if (fault->level >= XML_ERR_FATAL || fault->code == XML_WAR_UNDECLARED_ENTITY ||
        fault->code == XML_ERR_INVALID_URI || fault->domain == XML_FROM_IO) {
        const char *message = fault->message ? fault->message : "unknown error";
        rp_fail(self->error, RP_BAD_INPUT, "%s%s is not valid XML: line %d: %.*s", self->files[0],
                self->file_count > 1 ? " or one of its entities" : "", fault->line,
                (int)strcspn(message, "\n"), message);
    }
}

static void parse(rp_xml *self, const char *bytes, int size)
{
    const xmlExternalEntityLoader usual = xmlGetExternalEntityLoader();
    being_read = self;
    xmlSetExternalEntityLoader(load_entity);
    /* The handler's second argument became const in libxml2 2.12. */
    xmlSetStructuredErrorFunc(self, (xmlStructuredErrorFunc)keep_error);
    self->tree =
        xmlReadMemory(bytes, size, NULL, NULL, XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlSetExternalEntityLoader(usual);
    being_read = NULL;
    if (!self->tree || !xmlDocGetRootElement(self->tree))
        rp_fail(self->error, RP_BAD_INPUT, "%s is not valid XML", self->files[0]);
}

rp_xml *rp_xml_read(const char *path, rp_error *error)
{
    rp_xml *self = rp_allocate(1, sizeof *self);
    self->error = error;
    self->folder = rp_folder_of(path);
    int size = 0;
    RP_SCOPED char *bytes = load(self, path, &size);
    if (bytes)
        parse(self, bytes, size);
    if (error->status == RP_OK)
        return self;
    rp_xml_destroy(self);
    return NULL;
}

void rp_xml_destroy(rp_xml *document)
{
    if (!document)
        return;
    xmlFreeDoc(document->tree);
    for (int i = 0; i < document->file_count; i++)
        free(document->files[i]);
    free(document->folder);
    free(document);
}

const char *rp_xml_file(const rp_xml *document, int index)
{
    return index < document->file_count ? document->files[index] : NULL;
}

static const xmlNode *node_of(const rp_xml_element *element)
{
    return (const xmlNode *)element;
}

static const rp_xml_element *element_from(const xmlNode *node)
{
    while (node && node->type != XML_ELEMENT_NODE)
        node = node->next;
    return (const rp_xml_element *)node;
}

static const char *text_of(const xmlNode *node)
{
    return node && node->type == XML_TEXT_NODE && node->content ? (const char *)node->content : "";
}

const rp_xml_element *rp_xml_root(const rp_xml *document)
{
    return element_from(xmlDocGetRootElement(document->tree));
}

const rp_xml_element *rp_xml_first_child(const rp_xml_element *element)
{
    return element_from(node_of(element)->children);
}

const rp_xml_element *rp_xml_next(const rp_xml_element *element)
{
    return element_from(node_of(element)->next);
}

const rp_xml_element *rp_xml_child(const rp_xml_element *element, const char *tag)
{
    RP_EACH_CHILD(child, element)
        if (strcmp(rp_xml_tag(child), tag) == 0)
            return child;
    return NULL;
}

const char *rp_xml_attribute(const rp_xml_element *element, const char *name)
{
    for (const xmlAttr *attribute = node_of(element)->properties; attribute; attribute = attribute->next)
        if (strcmp((const char *)attribute->name, name) == 0)
            return text_of(attribute->children);
    return NULL;
}

const char *rp_xml_attribute_name(const rp_xml_element *element, int index)
{
    for (const xmlAttr *attribute = node_of(element)->properties; attribute; attribute = attribute->next)
        if (!attribute->ns && index-- == 0)
            return (const char *)attribute->name;
    return NULL;
}

const char *rp_xml_tag(const rp_xml_element *element)
{
    return (const char *)node_of(element)->name;
}

const char *rp_xml_text(const rp_xml_element *element)
{
    return text_of(node_of(element)->children);
}

long rp_xml_line(const rp_xml_element *element)
{
    return (long)rp_max(xmlGetLineNo(node_of(element)), 0);
}

char *rp_xml_version(void)
{
    const long number = strtol(xmlParserVersion, NULL, 10);
    return rp_format("%ld.%ld.%ld", number / 10000, number / 100 % 100, number % 100);
}
