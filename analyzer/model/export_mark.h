/* How our own Chrome export begins, so that it is not joined to the recording that it copies. */
#ifndef ANALYZER_MODEL_EXPORT_MARK_H
#define ANALYZER_MODEL_EXPORT_MARK_H

#define CHROME_EXPORT_START "{\"otherData\":{\"exporter\":\"passtrace\"},"

#endif
