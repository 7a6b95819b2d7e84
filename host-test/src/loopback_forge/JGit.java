// JGit's UploadPack, which Gerrit serves git with, behind Java's own HTTP server on loopback.
// It prints its port, and stops at the end of its standard input.
//
// A request's path is a repository's directory. X-Upload-Pack lists the settings of git's `uploadpack` section to turn on.

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.Executors;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.transport.PacketLineOut;
import org.eclipse.jgit.transport.RefAdvertiser.PacketLineOutRefAdvertiser;
import org.eclipse.jgit.transport.UploadPack;

class JGit {
  public static void main(String[] arguments) throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", JGit::answer);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
    System.out.println(server.getAddress().getPort());
    System.in.readAllBytes();
    System.exit(0);
  }

  static void answer(HttpExchange exchange) throws IOException {
    var headers = exchange.getRequestHeaders();
    var directory = new File(exchange.getRequestURI().getPath());
    try (exchange; var repository = new FileRepositoryBuilder().findGitDir(directory).build()) {
      for (var setting : headers.getFirst("X-Upload-Pack").split(" ")) {
        if (!setting.isEmpty()) repository.getConfig().setBoolean("uploadpack", null, setting, true);
      }
      var uploadPack = new UploadPack(repository);
      uploadPack.setBiDirectionalPipe(false);
      uploadPack.setExtraParameters(headers.getOrDefault("Git-Protocol", List.of()));

      var isGet = exchange.getRequestMethod().equals("GET");
      var reply = new ByteArrayOutputStream();
      try {
        if (isGet) {
          uploadPack.sendAdvertisedRefs(new PacketLineOutRefAdvertiser(new PacketLineOut(reply)), "git-upload-pack");
        } else {
          uploadPack.upload(new ByteArrayInputStream(exchange.getRequestBody().readAllBytes()), reply, null);
        }
      } catch (IOException error) {
        // It has written the error into its reply.
      }
      exchange.getResponseHeaders().set("Content-Type", "application/x-git-upload-pack-" + (isGet ? "advertisement" : "result"));
      exchange.sendResponseHeaders(200, reply.size());
      reply.writeTo(exchange.getResponseBody());
    }
  }
}
