import java.io.File;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.nutch.crawl.CrawlDatum;
import org.apache.nutch.metadata.Nutch;
import org.apache.nutch.protocol.Content;
import org.apache.nutch.protocol.ProtocolStatus;

/** Prints a URL, a column of the catalog and an amount for each record of a segment's fetch output. */
public class ListSegment {
  public static void main(String[] args) throws Exception {
    CrawlDatum datum = new CrawlDatum();
    each(args[0], "crawl_fetch", datum, () -> outcome(datum) + "_count\t1");
    Content content = new Content();
    each(args[0], "content", content, () -> "stored_bytes\t" + content.getContent().length);
  }

  static String outcome(CrawlDatum datum) {
    ProtocolStatus status = (ProtocolStatus) datum.getMetaData().get(Nutch.WRITABLE_PROTO_STATUS_KEY);
    return switch (CrawlDatum.getStatusName(datum.getStatus())) {
      case "linked" -> "linked";
      case "fetch_success", "fetch_notmodified" -> "succeeded";
      case "fetch_redir_temp", "fetch_redir_perm" -> "redirected";
      default -> status.getCode() == ProtocolStatus.ROBOTS_DENIED ? "robots_denied" : "failed";
    };
  }

  static void each(String segment, String output, Writable value, java.util.function.Supplier<String> line)
      throws Exception {
    for (File part : new File(segment, output).listFiles(File::isDirectory)) {
      try (var reader = new SequenceFile.Reader(new Configuration(), SequenceFile.Reader.file(new Path(part + "/data")))) {
        for (Text url = new Text(); reader.next(url, value); ) {
          System.out.println(url + "\t" + line.get());
        }
      }
    }
  }
}
