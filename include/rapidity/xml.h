/* xml.h: an XML file as a tree of elements. The document owns all elements and strings. */
#pragma once
#include "rapidity/base.h"

typedef struct rp_xml rp_xml;
typedef struct rp_xml_element rp_xml_element;

/* The limits of a document together with its external entities. libxml2 itself limits the nesting of elements
 * to 256, and the growth of a text by its entities. */
enum { RP_MOST_XML_BYTES = 64 << 20, RP_MOST_XML_FILES = 1000 };

/* External entities are local files, whose paths start from the document's folder. Returns NULL on failure.
 * Only one thread may call it at a time. */
rp_xml *rp_xml_read(const char *path, rp_error *error);
void rp_xml_destroy(rp_xml *document); /* accepts NULL */
/* Returns the path of the document for the index 0, then those of its entities, and then NULL. */
const char *rp_xml_file(const rp_xml *document, int index);

const rp_xml_element *rp_xml_root(const rp_xml *document);
/* These return NULL if there is none. */
const rp_xml_element *rp_xml_first_child(const rp_xml_element *element);
const rp_xml_element *rp_xml_next(const rp_xml_element *element);
const rp_xml_element *rp_xml_child(const rp_xml_element *element, const char *tag);
const char *rp_xml_attribute(const rp_xml_element *element, const char *name);
/* Returns the name of an attribute by its index from 0. Attributes of other namespaces do not count. */
const char *rp_xml_attribute_name(const rp_xml_element *element, int index);

const char *rp_xml_tag(const rp_xml_element *element);
/* Returns the text with which the element's content starts. */
const char *rp_xml_text(const rp_xml_element *element);
/* Returns the element's line in the file that holds it, or 0 if that is not known. */
long rp_xml_line(const rp_xml_element *element);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define RP_EACH_CHILD(child, element)                                                                        \
    for (const rp_xml_element *child = rp_xml_first_child(element); child; (child) = rp_xml_next(child))
/* NOLINTEND(bugprone-macro-parentheses) */
