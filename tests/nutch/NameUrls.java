import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.nutch.util.URLUtil;

/** Prints Nutch's host and domain for each line of a file. */
public class NameUrls {
  public static void main(String[] args) throws Exception {
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String url : Files.readAllLines(Path.of(args[0]))) {
      String host = URLUtil.getHost(url);
      out.println(host == null || host.isEmpty() ? "|" : host + "|" + URLUtil.getDomainName(url));
    }
  }
}
